//! Matrix Market files, dense (`array`) or sparse (`coordinate`).

use std::io::BufRead;
use std::str::FromStr;

use anyhow::{Context, Result, bail, ensure};

use super::array::{Array, element_count, zeros};
use super::element::Element;
use super::text::{Lines, parse_real};
use crate::process::printable::quoted;

pub const BANNER: &[u8] = b"%%MatrixMarket";

#[derive(Clone, Copy, PartialEq)]
enum Symmetry {
    General,
    Symmetric,
    Skew,
}

/// What the first line says.
struct Banner {
    sparse: bool,
    /// Entries have no value, and stand for 1.
    pattern: bool,
    symmetry: Symmetry,
}

pub fn read(mut lines: Lines<impl BufRead>, notes: &mut Vec<String>) -> Result<Array> {
    lines.advance()?;
    let first = lines.text().to_ascii_lowercase();
    let [_, "matrix", format @ ("array" | "coordinate"), field, symmetry] =
        first.split_whitespace().collect::<Vec<_>>()[..]
    else {
        bail!("line 1: expected '%%MatrixMarket matrix array|coordinate FIELD SYMMETRY'");
    };
    let symmetry = match symmetry {
        "general" => Symmetry::General,
        "symmetric" | "hermitian" => Symmetry::Symmetric,
        "skew-symmetric" => Symmetry::Skew,
        _ => bail!("line 1: unknown symmetry {}", quoted(symmetry)),
    };
    let banner = Banner { sparse: format == "coordinate", pattern: field == "pattern", symmetry };
    match field {
        "real" | "double" => {
            read_entries(lines, &banner, notes, parse_real, |a, b| Some(a + b), |a, b| Some(a - b))
        }
        "integer" | "unsigned-integer" | "pattern" => {
            read_entries(lines, &banner, notes, whole, i64::checked_add, i64::checked_sub)
        }
        _ => bail!("line 1: the entries are {}, and only real, integer and pattern are read", quoted(field)),
    }
}

fn read_entries<T: Element>(
    mut lines: Lines<impl BufRead>,
    banner: &Banner,
    notes: &mut Vec<String>,
    parse: impl Fn(&str) -> Result<T>,
    plus: fn(T, T) -> Option<T>,
    minus: fn(T, T) -> Option<T>,
) -> Result<Array> {
    ensure!(next_record(&mut lines)?, "ends before the line that gives its size");
    let (rows, columns, expected) = size(&lines.text(), banner).with_context(|| lines.place())?;
    // A dense file lists each column in turn, and of a symmetric matrix only the lower triangle.
    let mut dense_cells = (0..columns).flat_map(|column| {
        let first = match banner.symmetry {
            Symmetry::General => 0,
            Symmetry::Symmetric => column,
            Symmetry::Skew => column + 1,
        };
        (first..rows).map(move |row| (row, column))
    });

    let mut cells = zeros::<T>(element_count(&[rows, columns])?)?;
    let mirror_sum = if banner.symmetry == Symmetry::Skew { minus } else { plus };
    let mut add = |line: &str| {
        let mut words = line.split_whitespace();
        let (row, column) = if banner.sparse {
            (index(words.next(), rows)?, index(words.next(), columns)?)
        } else {
            dense_cells.next().context("too many entries")?
        };
        let value = parse(if banner.pattern { "1" } else { words.next().context("no value")? })?;
        ensure!(words.next().is_none(), "too many fields");
        let mirrored = banner.symmetry != Symmetry::General && row != column;
        let mirror = mirrored.then_some((row * rows + column, mirror_sum));
        for (at, sum) in [(column * rows + row, plus)].into_iter().chain(mirror) {
            cells[at] = sum(cells[at], value).context("the entry overflows 64 bits")?;
        }
        Ok(())
    };
    for found in 0..expected {
        ensure!(next_record(&mut lines)?, "is shorter than its header says: {found} entries of {expected}");
        add(&lines.text()).with_context(|| lines.place())?;
    }
    ensure!(!next_record(&mut lines)?, "{}: more entries than the header's {expected}", lines.place());
    if banner.sparse {
        notes.push("cells that the file does not list are 0".to_owned());
    }
    Ok(Array { column_major: true, ..Array::new(&[rows, columns], cells) })
}

/// The rows, the columns and the number of entries that follow.
fn size(line: &str, banner: &Banner) -> Result<(usize, usize, usize)> {
    let numbers = line.split_whitespace().map(whole).collect::<Result<Vec<usize>>>()?;
    let (rows, columns, listed) = match (banner.sparse, &numbers[..]) {
        (true, &[rows, columns, entries]) => (rows, columns, Some(entries)),
        (false, &[rows, columns]) => (rows, columns, None),
        _ => bail!("expected the size: ROWS COLUMNS{}", if banner.sparse { " ENTRIES" } else { "" }),
    };
    let cells = element_count(&[rows, columns])?;
    ensure!(banner.symmetry == Symmetry::General || rows == columns, "a symmetric matrix must be square");
    let dense = match banner.symmetry {
        Symmetry::General => cells,
        Symmetry::Symmetric => (cells - rows) / 2 + rows,
        Symmetry::Skew => (cells - rows) / 2,
    };
    Ok((rows, columns, listed.unwrap_or(dense)))
}

/// Moves to the next line that is neither blank nor a comment.
fn next_record(lines: &mut Lines<impl BufRead>) -> Result<bool> {
    while lines.advance()? {
        if !matches!(lines.bytes().trim_ascii_start(), [] | [b'%', ..]) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn whole<T: FromStr>(word: &str) -> Result<T> {
    word.parse().ok().with_context(|| format!("{} is not a whole number in range", quoted(word)))
}

fn index(word: Option<&str>, length: usize) -> Result<usize> {
    let index: usize = whole(word.context("expected ROW COLUMN")?)?;
    ensure!((1..=length).contains(&index), "index {index} is outside 1 to {length}");
    Ok(index - 1)
}

#[cfg(test)]
mod tests {
    use ndarray::{Array2, array};

    use super::*;

    fn matrix(text: &str) -> Result<Array2<f64>> {
        let file = format!("%%MatrixMarket matrix {text}");
        Ok(read(Lines::new(file.as_bytes()), &mut Vec::new())?.matrix()?.into_owned())
    }

    #[test]
    fn every_layout_and_symmetry_reads() {
        for (text, expected) in [
            (
                "array real general\n% note\n2 3\n1\n2\n3\n4\n5\ninf\n",
                array![[1., 3., 5.], [2., 4., f64::INFINITY]],
            ),
            ("array integer symmetric\n2 2\n1\n2\n3", array![[1., 2.], [2., 3.]]),
            ("array real skew-symmetric\n2 2\n1.5\n", array![[0., -1.5], [1.5, 0.]]),
            ("coordinate real general\r\n1 3 3\r\n1 3 2\r\n1 1 4\r\n1 3 0.5\r\n", array![[4., 0., 2.5]]),
            ("Coordinate Pattern Symmetric\n2 2 2\n2 1\n2 2\n", array![[0., 1.], [1., 1.]]),
        ] {
            assert_eq!(matrix(text).unwrap(), expected, "{text}");
        }
    }

    #[test]
    fn bad_files_are_refused_with_the_place() {
        for (text, cause) in [
            ("array real general\n2 2\n1\n", "1 entries of 4"),
            ("array real general\n1 1\n1\n2\n", "line 4: more entries"),
            ("array real general\n1 1\nnan\n", "line 3: 'nan' marks a missing value"),
            ("coordinate real general\n2 2 1\n3 1 5\n", "line 3: index 3 is outside 1 to 2"),
            ("coordinate real general\n2000000000 2000000000 1\n1 1 5\n", "out of memory"),
            ("coordinate real symmetric\n2 3 0\n", "must be square"),
            ("coordinate complex general\n", "the entries are 'complex'"),
        ] {
            let error = format!("{:#}", matrix(text).unwrap_err());
            assert!(error.contains(cause), "{error}");
        }
    }
}
