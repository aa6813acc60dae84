//! Writing a matrix band by band, so that it is never held whole.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use ndarray::ArrayView2;

use super::element::Element;
use super::{image, npy};
use crate::files::{Blocks, OutputFile};

#[derive(Clone, Copy)]
enum Format {
    Npy,
    Tiff,
    Text { separator: u8 },
}

/// A name on the command line whose extension is that of a format we write.
#[derive(Clone)]
pub struct MatrixPath {
    path: PathBuf,
    format: Format,
}

impl MatrixPath {
    pub fn new(path: PathBuf) -> Result<Self, &'static str> {
        let format = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("npy") => Format::Npy,
            Some("tif" | "tiff") => Format::Tiff,
            Some("csv") => Format::Text { separator: b',' },
            Some("tsv") => Format::Text { separator: b'\t' },
            _ => return Err("the extension picks the format, and must be .npy, .csv, .tsv, .tif or .tiff"),
        };
        Ok(Self { path, format })
    }
}

pub struct MatrixFile {
    out: OutputFile,
    blocks: Blocks,
    format: Format,
    is_awaited: bool,
}

impl MatrixFile {
    pub fn create(name: &MatrixPath, inputs: &[&Path]) -> Result<Self> {
        Ok(Self {
            out: OutputFile::create(&name.path, inputs)?,
            blocks: Blocks::default(),
            format: name.format,
            is_awaited: name.path.exists(),
        })
    }

    /// Whether the name is taken already, by an earlier file or by a pipe with a reader.
    pub fn is_awaited(&self) -> bool {
        self.is_awaited
    }

    /// Starts a matrix of `T`, whose rows [`Self::write_band`] must then supply.
    pub fn start<T: Element>(&mut self, shape: (usize, usize)) -> Result<()> {
        let bytes = shape.0.checked_mul(shape.1).and_then(|cells| cells.checked_mul(size_of::<T>()));
        let bytes = bytes.filter(|&bytes| isize::try_from(bytes).is_ok());
        let bytes = bytes.with_context(|| format!("no file can hold {} x {} cells", shape.0, shape.1))?;
        let header = match self.format {
            Format::Npy => npy::header::<T>(shape)?,
            // A TIFF has at least one pixel.
            Format::Tiff if bytes == 0 => return Ok(()),
            Format::Tiff => image::tiff_header::<T>(shape)?,
            Format::Text { .. } => return Ok(()),
        };
        #[cfg(target_os = "linux")]
        self.out.reserve((header.len() + bytes) as u64)?;
        Ok(self.blocks.write([&header[..]], &mut self.out)?)
    }

    pub fn write_band<T: Element>(&mut self, band: ArrayView2<T>) -> io::Result<()> {
        if let Format::Text { separator } = self.format {
            return write_text(band, separator, &mut self.out);
        }
        let copy = (band.ncols() > 1 && band.strides()[1] != 1).then(|| band.as_standard_layout());
        let band = copy.as_ref().map_or(band.view(), |copy| copy.view());
        if let Some(cells) = band.as_slice() {
            return self.blocks.write([bytemuck::cast_slice(cells)], &mut self.out);
        }
        let rows = band.into_outer_iter().map(|row| row.to_slice().expect("its cells are neighbours"));
        self.blocks.write(rows.map(bytemuck::cast_slice), &mut self.out)
    }

    /// The file, ready to be committed.
    pub fn finish(mut self) -> io::Result<OutputFile> {
        self.blocks.finish(&mut self.out)?;
        Ok(self.out)
    }
}

fn write_text<T: Element>(band: ArrayView2<T>, separator: u8, out: &mut impl Write) -> io::Result<()> {
    let mut line = Vec::new();
    for row in band.rows() {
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
    use ndarray::{Array2, Axis, array, s};

    use super::*;
    use crate::matrices::element::{Class, ElementType, with_element};
    use crate::matrices::{Purpose, ReadArgs, read};

    /// Writes `matrix` two rows at a time.
    fn write<T: Element>(path: &Path, matrix: ArrayView2<T>) {
        let mut file = MatrixFile::create(&MatrixPath::new(path.to_owned()).unwrap(), &[]).unwrap();
        file.start::<T>(matrix.dim()).unwrap();
        matrix.axis_chunks_iter(Axis(0), 2).for_each(|band| file.write_band(band).unwrap());
        file.finish().unwrap().commit().unwrap();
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
                        let array = read(&path, &ReadArgs::default(), Purpose::Matrix { allows_nan: false }, |note| panic!("{note}")).unwrap();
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
