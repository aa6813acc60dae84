//! Writing a matrix slab by slab, so that it is never held whole.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::builder::{PathBufValueParser, TypedValueParser};
use ndarray::{Array2, ArrayView2, Axis, Zip};

use super::element::{Class, Element};
use super::nodata::{Marker, NoData};
use super::npy;
use super::tiff::{self, Extras, Georeference};
use crate::process::files::OutputFile;

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Npy,
    Tiff,
    Text { separator: u8 },
}

impl Format {
    fn of(path: &Path) -> Result<Self, &'static str> {
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("npy") => Ok(Self::Npy),
            Some("tif" | "tiff") => Ok(Self::Tiff),
            Some("csv") => Ok(Self::Text { separator: b',' }),
            Some("tsv") => Ok(Self::Text { separator: b'\t' }),
            _ => Err("the extension picks the format, and must be .npy, .csv, .tsv, .tif or .tiff"),
        }
    }
}

/// Accepts a name on the command line whose extension is that of a format we write.
pub fn matrix_path() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(|path| Format::of(&path).and(Ok(path)))
}

/// What a table takes over from the raster that it is made from, cell for cell.
#[derive(Default)]
pub struct Raster {
    pub georeference: Option<Georeference>,
    pub nodata: NoData,
    pub at_nodata: AtNoData,
}

/// What a table holds where its input has no data.
#[derive(Clone, Copy, Default)]
pub enum AtNoData {
    /// Nothing of use. Its other cells hold values of the input, so the input's marker is still free.
    #[default]
    Nothing,
    Infinity,
    /// A value as good as any other.
    Value,
}

/// How a file tells the cells that have no data.
#[derive(Clone, Copy)]
enum Marking {
    /// They are written as they come.
    None,
    /// The same, and a TIFF's mask hides them.
    Mask,
    Marker(Marker),
    /// Integers have no value to spare, so they are written as `f64`, with NaN.
    Widened,
}

impl Marking {
    fn choose<T: Element>(Raster { nodata, at_nodata, .. }: &Raster, format: Format) -> Self {
        match (at_nodata, nodata.marker, format) {
            (AtNoData::Nothing, Some(marker), _) => Self::Marker(marker),
            _ if nodata.cells.is_none() => Self::None,
            (AtNoData::Nothing, ..) if T::CLASS == Class::Float => Self::Marker(Marker::NAN),
            (AtNoData::Infinity, _, Format::Tiff) => Self::Marker(Marker::NAN),
            (.., Format::Tiff) => Self::Mask,
            (AtNoData::Nothing, ..) => Self::Widened,
            _ => Self::None,
        }
    }
}

pub struct MatrixFile {
    path: PathBuf,
    out: OutputFile,
    sidecar: Option<OutputFile>,
    format: Format,
    /// Whether the name is taken already, by an earlier file or by a pipe with a reader.
    pub is_awaited: bool,
    marking: Marking,
    nodata: NoData,
    next_row: usize,
}

impl MatrixFile {
    pub fn create(path: &Path, inputs: &[&Path]) -> Result<Self> {
        Ok(Self {
            out: OutputFile::create(path, inputs)?,
            path: path.to_owned(),
            sidecar: None,
            format: Format::of(path).map_err(anyhow::Error::msg)?,
            is_awaited: path.exists(),
            marking: Marking::None,
            nodata: NoData::default(),
            next_row: 0,
        })
    }

    /// Starts an array of `T`, of 2 axes or more, whose rows [`Self::write_slab`] must then supply.
    pub fn start<T: Element>(&mut self, shape: &[usize], raster: &Raster) -> Result<()> {
        (self.marking, self.nodata) = (Marking::choose::<T>(raster, self.format), raster.nodata.clone());
        let georeference = raster.georeference.as_ref();
        let (marker, mask) = match self.marking {
            Marking::None => (None, None),
            Marking::Mask => (None, raster.nodata.cells.as_ref().map(|cells| cells.view())),
            Marking::Marker(marker) => (marker.cell::<T>(), None),
            Marking::Widened => return self.write_header::<f64>(shape, &Extras::default()),
        };
        self.write_header(shape, &Extras { georeference, marker, mask })
    }

    fn write_header<T: Element>(&mut self, shape: &[usize], extras: &Extras<T>) -> Result<()> {
        let bytes = shape.iter().try_fold(size_of::<T>(), |bytes, &length| bytes.checked_mul(length));
        let bytes = bytes.filter(|&bytes| isize::try_from(bytes).is_ok());
        let lengths = || Vec::from_iter(shape.iter().map(usize::to_string)).join(" x ");
        let bytes = bytes.with_context(|| format!("no file can hold {} cells", lengths()))?;
        let [outer @ .., rows, columns] = shape else { bail!("a table has rows and columns") };
        let pages = outer.iter().product();
        let header = match self.format {
            Format::Npy => npy::header::<T>(shape)?,
            Format::Tiff if outer.len() > 1 => {
                bail!("a TIFF has 3 axes at most, and the table is {}; write it as .npy", lengths())
            }
            Format::Text { .. } if pages > 1 => {
                bail!("text has 2 axes, and the table is {}; write it as .npy or .tiff", lengths())
            }
            // A TIFF has at least one pixel.
            Format::Tiff if bytes == 0 => return Ok(()),
            Format::Tiff => {
                let projection = extras.georeference.and_then(|found| found.outer_projection.as_deref());
                self.sidecar = tiff::write_sidecar(&self.path, projection)?;
                tiff::header(pages, (*rows, *columns), extras)?
            }
            Format::Text { .. } => return Ok(()),
        };
        #[cfg(target_os = "linux")]
        self.out.reserve((header.len() + bytes) as u64)?;
        Ok(self.out.write_all(&header)?)
    }

    pub fn write_whole<T: Element>(&mut self, matrix: ArrayView2<T>) -> Result<()> {
        self.start::<T>(matrix.shape(), &Raster::default())?;
        Ok(self.write_slab(matrix)?)
    }

    pub fn write_slab<T: Element>(&mut self, slab: ArrayView2<T>) -> io::Result<()> {
        let rows = self.next_row..self.next_row + slab.nrows();
        self.next_row = rows.end;
        let is_marked = matches!(self.marking, Marking::Marker(_) | Marking::Widened);
        let Some(nodata) = self.nodata.cells.as_ref().filter(|_| is_marked) else {
            return self.write_cells(slab);
        };
        // Under --each, the tables of one raster follow each other.
        let nodata = nodata.select(Axis(0), &Vec::from_iter(rows.map(|row| row % nodata.nrows())));
        let nodata = nodata.view();
        match self.marking {
            Marking::Marker(marker) => {
                let marker = marker.cell().expect("a marker has the type of its table");
                // Where no tag declares the marker, NaN says it better.
                let keeps_nan = self.format != Format::Tiff;
                let marked = Zip::from(slab).and(nodata).map_collect(|&cell, &is_nodata| {
                    if is_nodata && !(keeps_nan && cell.to_f64().is_nan()) { marker } else { cell }
                });
                self.write_cells(marked.view())
            }
            _ => self.write_cells(widened(slab, nodata)?.view()),
        }
    }

    fn write_cells<T: Element>(&mut self, slab: ArrayView2<T>) -> io::Result<()> {
        if let Format::Text { separator } = self.format {
            return write_text(slab, separator, &mut self.out);
        }
        if let Some(cells) = slab.as_slice() {
            return self.out.write_all(bytemuck::cast_slice(cells));
        }
        slab.rows().into_iter().try_for_each(|row| {
            let row = row.as_standard_layout();
            self.out.write_all(bytemuck::cast_slice(row.as_slice().expect("the layout is standard")))
        })
    }

    /// The file and any that belongs beside it, ready to be committed.
    pub fn finish(self) -> impl Iterator<Item = OutputFile> {
        std::iter::once(self.out).chain(self.sidecar)
    }
}

fn widened<T: Element>(slab: ArrayView2<T>, nodata: ArrayView2<bool>) -> io::Result<Array2<f64>> {
    let cells = || Zip::from(slab).and(nodata);
    if !cells().all(|cell, &is_nodata| is_nodata || cell.to_f64() as i128 == cell.to_whole()) {
        return Err(io::Error::other(
            "NaN cannot mark no-data among integers this large; write a TIFF, or pass --nodata V",
        ));
    }
    Ok(cells().map_collect(|cell, &is_nodata| if is_nodata { f64::NAN } else { cell.to_f64() }))
}

fn write_text<T: Element>(slab: ArrayView2<T>, separator: u8, out: &mut impl Write) -> io::Result<()> {
    let mut line = Vec::new();
    for row in slab.rows() {
        line.clear();
        for cell in row {
            cell.print(&mut line);
            line.push(separator);
        }
        line.pop();
        line.push(b'\n');
        out.write_all(&line)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use ndarray::{array, s};

    use super::*;
    use crate::formats::matrices::args::{Purpose, ReadArgs};
    use crate::formats::matrices::element::{ElementType, with_element};
    use crate::formats::matrices::input::Input;

    /// Writes `matrix` two rows at a time.
    fn write<T: Element>(path: &Path, matrix: ArrayView2<T>) {
        let mut file = MatrixFile::create(path, &[]).unwrap();
        file.start::<T>(matrix.shape(), &Raster::default()).unwrap();
        matrix.axis_chunks_iter(Axis(0), 2).for_each(|slab| file.write_slab(slab).unwrap());
        OutputFile::commit_all(file.finish()).unwrap();
    }

    #[test]
    fn every_type_and_layout_reads_back_from_every_format() {
        let folder = tempfile::tempdir().unwrap();
        let sizes = [Class::Unsigned, Class::Signed, Class::Float]
            .map(|class| [1, 2, 4, 8].map(|size| (class, size)));
        for element in sizes.as_flattened().iter().filter_map(|&(class, size)| ElementType::of(class, size)) {
            for (name, keeps_type) in [("m.npy", true), ("m.TIF", true), ("m.csv", false), ("m.tsv", false)] {
                let path = folder.path().join(name);
                with_element!(element, T => {
                    let matrix = Array2::from_shape_fn((5, 3), |(row, column)| (10 * row + column + 1) as T);
                    for view in [matrix.view(), matrix.t(), matrix.slice(s![.., 1..])] {
                        write(&path, view);
                        let Input { array, .. } = Input::read(&path, &ReadArgs::default(), Purpose::Matrix { allows_nan: false }, |note| panic!("{note}")).unwrap();
                        assert_eq!(array.matrix::<f64>().unwrap(), view.mapv(Element::to_f64), "{name}");
                        assert!(!keeps_type || array.element == element, "{name}");
                    }
                });
            }
        }
    }

    #[test]
    fn text_has_the_shortest_digits_of_its_own_type() {
        let mut text = Vec::new();
        write_text(array![[0.1f32, 1e30], [f32::INFINITY, -2.0]].view(), b',', &mut text).unwrap();
        assert_eq!(str::from_utf8(&text).unwrap(), "0.1,1e+30\ninf,-2.0\n");
    }
}
