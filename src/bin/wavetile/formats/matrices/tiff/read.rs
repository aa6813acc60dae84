//! Finding the page and band that is asked for, or all pages of a volume, with their no-data and its georeferencing.

use std::collections::HashSet;
use std::io::Cursor;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use tiff::decoder::{Decoder, IfdDecoder, Limits};
use tiff::tags::Tag;
use tiff::{Directory, TiffError};

use super::gdal::BandMetadata;
use super::georeference::Georeference;
use super::image::Image;
use super::sidecars::Sidecars;
use super::tags::{MASK, OVERVIEW, text_tag};
use crate::formats::matrices::args::{ReadArgs, Volumes};
use crate::formats::matrices::array::Array;
use crate::formats::matrices::bands;
use crate::formats::matrices::nodata::Marker;

const IMAGE_DEPTH: Tag = Tag::Unknown(32997);
const HAS_PAGES_AND_BANDS: &str =
    "has both pages and bands, so first save a page with `gdal_translate GTIFF_DIR:1:in.tif page0.tif`";

/// Reads `file`, and what GDAL keeps beside it if it has a `path`.
pub fn read(file: &[u8], path: Option<&Path>, args: &ReadArgs) -> Result<Array> {
    // Without the cause of the crate's error, which its own text repeats.
    read_pages(file, path, args).map_err(|error| match error.downcast_ref::<TiffError>() {
        Some(error) => anyhow!("cannot decode the TIFF: {error}"),
        None => error,
    })
}

fn read_pages(file: &[u8], path: Option<&Path>, args: &ReadArgs) -> Result<Array> {
    let mut tiff = Tiff::open(file)?;
    match &tiff.pages()?[..] {
        [only] => read_page(&mut tiff, only, Place::Alone(path), args),
        pages if args.volumes == Volumes::Never => {
            read_page(&mut tiff, &pages[bands::pick(args.page, pages.len(), "pages")?], Place::InStack, args)
        }
        pages => {
            ensure!(
                !has_further_axes(&mut tiff.tags(&pages[0].image))?,
                "has pages along more than one axis, such as channels or times; save one volume by itself, or pick a \
                 page with --page N"
            );
            Array::from_planes(pages.len(), |plane| read_page(&mut tiff, &pages[plane], Place::InStack, args))
        }
    }
}

/// `--page` picks a band, and the files beside a TIFF count, only if it has one page.
enum Place<'a> {
    Alone(Option<&'a Path>),
    InStack,
}

fn read_page(tiff: &mut Tiff, page: &Page, place: Place, args: &ReadArgs) -> Result<Array> {
    let (image, is_stack) = (tiff.image(&page.image)?, matches!(place, Place::InStack));
    let (chosen, path) = if let Place::Alone(path) = place { (args.page, path) } else { (None, None) };
    let band = chosen.unwrap_or(0);
    ensure!(
        is_stack || args.page.is_some() || !has_unlisted_pages(&mut tiff.tags(&page.image))?,
        "is a stack that lists only its first page; pass --page 0 for that, or save the page you want by itself"
    );
    let sidecars = path.map(|path| Sidecars::read(path, band)).transpose()?.unwrap_or_default();
    let metadata = BandMetadata::read(&mut tiff.tags(&page.image), &sidecars, band)?;
    let tagged = metadata.nodata.map(|marker| image.samples.rounded(marker));

    let mut array = image.bands.read(chosen, |band| image.read_band(band, tagged)).map_err(|error| {
        let has_bands = is_stack && image.bands.count > 1;
        if has_bands { error.context(HAS_PAGES_AND_BANDS) } else { error }
    })?;
    array.georeference = Georeference::read(&mut tiff.tags(&page.image), &sidecars)?;
    if args.heeds_marks() {
        let alpha = image.bands.alpha.filter(|&alpha| alpha != band);
        let alpha = alpha.map(|alpha| image.read_band(alpha, None)).transpose()?;
        let inner = page.mask.as_ref().map(|mask| tiff.read_mask(mask, band, image.shape)).transpose()?;
        let outer = sidecars.mask.as_deref().map(|file| {
            let mut tiff = Tiff::open(file)?;
            let mask = tiff.pages()?.swap_remove(0).image;
            tiff.read_mask(&mask, band, image.shape)
        });
        let outer = outer.transpose().context("its .msk file")?;
        for mask in [alpha, inner, outer].into_iter().flatten() {
            array.nodata.add(mask.cells_holding(Marker::of(0u8))?);
        }
        for marker in tagged.into_iter().chain(args.marker().map(|marker| image.samples.rounded(marker))) {
            array.mark_nodata(marker)?;
        }
    }
    metadata.scaled(array)
}

/// ImageJ past 4 GiB, and tifffile on request, describe a whole stack in the tags of one page.
fn has_unlisted_pages(tags: &mut IfdDecoder) -> Result<bool> {
    let description = text_tag(tags, Tag::ImageDescription)?.unwrap_or_default();
    let images = description.lines().find_map(|line| line.strip_prefix("images="));
    Ok(description.starts_with("ImageJ=") && images.is_some_and(|count| count != "1")
        || description.contains(r#""truncated": true"#)
        || tags.find_tag_unsigned(IMAGE_DEPTH)?.is_some_and(|depth: u32| depth > 1))
}

/// ImageJ, OME and tifffile say in the first page's description how the pages are arranged.
fn has_further_axes(tags: &mut IfdDecoder) -> Result<bool> {
    let description = text_tag(tags, Tag::ImageDescription)?.unwrap_or_default();
    let length_after = |key: &str| {
        let (_, rest) = description.split_once(key)?;
        rest.split(|c: char| !c.is_ascii_digit()).next()?.parse::<u64>().ok()
    };
    let keys = ["\nchannels=", "\nslices=", "\nframes=", "SizeC=\"", "SizeZ=\"", "SizeT=\""];
    let described = serde_json::from_str::<serde_json::Value>(&description).unwrap_or_default();
    let long_axes = described["shape"].as_array().into_iter().flatten().filter(|&length| length != 1).count();
    Ok(keys.into_iter().filter_map(length_after).filter(|&length| length > 1).count() > 1 || long_axes > 3)
}

struct Tiff<'a> {
    file: &'a [u8],
    decoder: Decoder<Cursor<&'a [u8]>>,
}

/// An image at full resolution.
struct Page {
    image: Directory,
    mask: Option<Directory>,
}

impl<'a> Tiff<'a> {
    fn open(file: &'a [u8]) -> Result<Self> {
        let mut limits = Limits::unlimited();
        limits.ifd_value_size = file.len();
        limits.decoding_buffer_size = file.len().saturating_mul(64);
        Ok(Self { file, decoder: Decoder::new(Cursor::new(file))?.with_limits(limits) })
    }

    fn tags<'t>(&'t mut self, directory: &'t Directory) -> IfdDecoder<'t> {
        self.decoder.read_directory_tags(directory)
    }

    fn image(&mut self, directory: &Directory) -> Result<Image<'a>> {
        let (file, order) = (self.file, self.decoder.byte_order());
        Image::new(file, order, &mut self.tags(directory))
    }

    /// At least one page. A mask belongs to the page before it.
    fn pages(&mut self) -> Result<Vec<Page>> {
        let (mut pages, mut previews, mut seen) = (Vec::<Page>::new(), Vec::new(), HashSet::new());
        let mut next = self.decoder.ifd_pointer();
        while let Some(pointer) = next {
            ensure!(seen.insert(pointer.0), "its list of pages runs in a circle");
            let directory = self.decoder.read_directory(pointer)?;
            next = directory.next();
            let kind = self.tags(&directory).find_tag_unsigned(Tag::NewSubfileType)?.unwrap_or(0u32);
            match (kind & (OVERVIEW | MASK), pages.last_mut()) {
                (0, _) => pages.push(Page { image: directory, mask: None }),
                (MASK, Some(page)) => page.mask = Some(directory),
                (_, Some(_)) => {}
                (_, None) => previews.push(Page { image: directory, mask: None }),
            }
        }
        // A file of nothing but overviews, such as GDAL's `.ovr`, was named for their sake.
        Some(if pages.is_empty() { previews } else { pages })
            .filter(|all| !all.is_empty())
            .context("has no page")
    }

    /// The mask of `band`, which is 0 where that has no data.
    fn read_mask(&mut self, directory: &Directory, band: usize, shape: [usize; 2]) -> Result<Array> {
        let mask = self.image(directory).context("its mask")?;
        ensure!(mask.shape == shape, "its mask has the shape {:?}, and its image {shape:?}", mask.shape);
        mask.read_band(band.min(mask.bands.count - 1), None).context("its mask")
    }
}
