//! What a text file is read as, and the options that settle what it leaves open.

use anyhow::{Result, bail};
use clap::builder::TypedValueParser;

use crate::choice::one_of;
use crate::formats::matrices::records::Records;
use crate::formats::matrices::series::SeriesArgs;
use crate::process::exit::UsageError;

#[derive(Clone, Copy)]
pub enum Purpose<'a> {
    Matrix { allows_nan: bool },
    Series(&'a SeriesArgs),
    Records(Records),
}

impl Purpose<'_> {
    /// Whether `--missing` says what becomes of missing samples, which are then read as NaN.
    pub(super) fn takes_missing(self) -> bool {
        matches!(
            self,
            Self::Series(SeriesArgs { missing: Some(_), .. })
                | Self::Records(Records { missing: Some(_), .. })
        )
    }
}

#[derive(clap::Args, Default)]
pub struct TextArgs {
    /// Whether the first row of a text table names its columns; dtw and frechet also take `yes,no`, for X and Y
    #[arg(long, value_name = "yes|no", value_delimiter = ',', value_parser = yes_or_no(), hide_possible_values = true)]
    header: Vec<bool>,

    /// Whether the first column of a text table names its rows, and so is not data; `yes,no` as for --header
    #[arg(long, value_name = "yes|no", value_delimiter = ',', value_parser = yes_or_no(), hide_possible_values = true)]
    index: Vec<bool>,

    /// The decimal mark in text tables
    #[arg(long, value_enum, value_name = "MARK")]
    pub(super) decimal: Option<DecimalMark>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum DecimalMark {
    Point,
    Comma,
}

fn yes_or_no() -> impl TypedValueParser<Value = bool> {
    one_of(&[("yes", true, "It does"), ("no", false, "It holds data")])
}

impl TextArgs {
    pub fn for_each_of_two(&self) -> [Self; 2] {
        [0, 1].map(|file| {
            let own =
                |answers: &[bool]| if answers.len() == 2 { vec![answers[file]] } else { answers.to_vec() };
            Self { header: own(&self.header), index: own(&self.index), decimal: self.decimal }
        })
    }

    pub(super) fn header(&self) -> Result<Option<bool>> {
        single("--header", &self.header)
    }

    pub(super) fn index(&self) -> Result<Option<bool>> {
        single("--index", &self.index)
    }
}

fn single(option: &str, answers: &[bool]) -> Result<Option<bool>> {
    match answers {
        [] | [_] => Ok(answers.first().copied()),
        _ => bail!(UsageError(format!(
            "{option} takes one value, or in dtw and frechet one for X and one for Y"
        ))),
    }
}
