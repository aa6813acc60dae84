//! The numbers read so far. They are exact integers until the first one that is not.

use std::io;

use anyhow::Result;

use super::content::{parse_real, stands_for};
use super::decimal_marks::DecimalMarks;
use super::fields::Separator;
use crate::formats::matrices::args::DecimalMark;
use crate::formats::matrices::array::{Array, with_room};

pub struct Numbers {
    separator: Separator,
    /// At most one of these two holds anything.
    integers: Vec<i64>,
    reals: Vec<f64>,
    pub marks: DecimalMarks,
}

impl Numbers {
    pub fn new(separator: Separator, mark: Option<DecimalMark>) -> Self {
        Self { separator, integers: Vec::new(), reals: Vec::new(), marks: DecimalMarks::new(separator, mark) }
    }

    pub fn len(&self) -> usize {
        self.integers.len() + self.reals.len()
    }

    fn are_integers(&self) -> bool {
        self.reals.is_empty()
    }

    pub fn push(&mut self, field: &str) -> Result<()> {
        let field = self.marks.with_point(field)?;
        if self.are_integers()
            && let Ok(integer) = field.parse()
        {
            self.integers.try_reserve(1).map_err(io::Error::from)?;
            self.integers.push(integer);
            return Ok(());
        }

        self.push_real(parse_real(&field)?)
    }

    pub fn push_real(&mut self, value: f64) -> Result<()> {
        self.make_real();
        self.reals.try_reserve(1).map_err(io::Error::from)?;
        self.reals.push(value);
        Ok(())
    }

    fn make_real(&mut self) {
        if self.are_integers() {
            self.reals =
                std::mem::take(&mut self.integers).into_iter().map(|integer| integer as f64).collect();
        }
    }

    /// Pads the rows that end at `ends` with NaN, and returns the length that all then have.
    pub fn pad_rows(&mut self, ends: &[usize]) -> Result<usize> {
        let rows = || ends.iter().scan(0, |start, &end| Some(std::mem::replace(start, end)..end));
        let longest = rows().map(|row| row.len()).fold(1, usize::max);
        if rows().any(|row| row.len() < longest) {
            self.make_real();
            let mut padded = with_room(longest.saturating_mul(ends.len()))?;
            for row in rows() {
                padded.extend(self.reals[row].iter().chain(std::iter::repeat(&f64::NAN)).take(longest));
            }
            self.reals = padded;
        }
        Ok(longest)
    }

    /// The fast path: takes `line` if it is just `columns` plain numbers of the kind seen so far.
    /// Otherwise it takes nothing, and the line must go through [`Self::push`] field by field.
    pub fn push_plain(&mut self, line: &[u8], columns: usize) -> bool {
        if self.are_integers() {
            return push_row(&mut self.integers, line, columns, self.separator, leading_integer);
        }
        (self.marks.points_are_decimal() || !line.contains(&b'.'))
            && push_row(&mut self.reals, line, columns, self.separator, leading_real)
    }

    pub fn into_array(self, columns: usize) -> Array {
        let shape = [self.len() / columns, columns];
        if self.are_integers() { Array::new(&shape, self.integers) } else { Array::new(&shape, self.reals) }
    }
}

fn push_row<T>(
    numbers: &mut Vec<T>,
    mut rest: &[u8],
    columns: usize,
    separator: Separator,
    leading: impl Fn(&[u8]) -> Option<(T, usize)>,
) -> bool {
    if numbers.try_reserve(columns).is_err() {
        return false;
    }
    let (start, mark) = (numbers.len(), separator.byte());
    loop {
        while let [b' ', after @ ..] = rest {
            rest = after;
        }
        let Some((number, length)) = leading(rest) else { break };
        numbers.push(number);
        rest = &rest[length..];
        match rest {
            [next, after @ ..] if *next == mark => rest = after,
            _ => break,
        }
    }
    let whole = rest.is_empty() && numbers.len() - start == columns;
    if !whole {
        numbers.truncate(start);
    }
    whole
}

/// The integer at the start of `text`, and its length. Up to 18 digits cannot overflow.
fn leading_integer(text: &[u8]) -> Option<(i64, usize)> {
    let sign = usize::from(text.starts_with(b"-"));
    let digits = text[sign..].iter().take(18).take_while(|byte| byte.is_ascii_digit());
    let (size, length) =
        digits.fold((0, 0), |(size, length), digit| (10 * size + i64::from(digit - b'0'), length + 1));
    (length > 0).then_some((if sign == 1 { -size } else { size }, sign + length))
}

fn leading_real(text: &[u8]) -> Option<(f64, usize)> {
    fast_float2::parse_partial(text).ok().filter(|&(value, length)| stands_for(&text[..length], value))
}
