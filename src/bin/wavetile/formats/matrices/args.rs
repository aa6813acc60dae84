//! What a matrix file is read as, and the options that settle what it leaves open.

use anyhow::{Result, bail};
use clap::builder::TypedValueParser;

use super::nodata::Marker;
use super::records::Records;
use super::series::SeriesArgs;
use crate::choice::{OrNone, one_of, or_none};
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

/// When a text file is read as letters.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Letters {
    #[default]
    Never,
    WithoutNumbers,
    Always,
}

/// When three axes, or the pages of a TIFF, are read as a volume. `--page` still picks one.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Volumes {
    #[default]
    Never,
    /// Unless the first axis or the last has one cell, as with a single band.
    Thick,
    Any,
}

#[derive(clap::Args, Clone, Default)]
pub struct ReadArgs {
    /// Take cells that hold V, which may be nan, as no-data, beside those that a TIFF marks; `none` ignores its marks
    #[arg(long, value_name = "V", allow_hyphen_values = true)]
    #[arg(value_parser = or_none::<Marker>("expected a number, nan or none"))]
    pub(super) nodata: Option<OrNone<Marker>>,

    /// The page or band to read of an image that has several, counted from 0
    #[arg(long, value_name = "N")]
    pub page: Option<usize>,

    /// Whether the first row of a text table names its columns; `yes,no` is for X and Y in dtw and frechet, and for SPEED and the positions in eikonal
    #[arg(long, value_name = "yes|no", value_delimiter = ',', value_parser = yes_or_no(), hide_possible_values = true)]
    pub(super) header: Vec<bool>,

    /// Whether the first column of a text table names its rows, and so is not data; `yes,no` as for --header
    #[arg(long, value_name = "yes|no", value_delimiter = ',', value_parser = yes_or_no(), hide_possible_values = true)]
    pub(super) index: Vec<bool>,

    /// The decimal mark in text tables
    #[arg(long, value_enum, value_name = "MARK")]
    pub(super) decimal: Option<DecimalMark>,

    #[arg(skip)]
    pub(super) letters: Letters,

    #[arg(skip)]
    pub(super) volumes: Volumes,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum DecimalMark {
    Point,
    Comma,
}

fn yes_or_no() -> impl TypedValueParser<Value = bool> {
    one_of(&[("yes", true, "It does"), ("no", false, "It holds data")])
}

impl ReadArgs {
    /// The options for X and those for Y.
    pub fn for_each_of_two(&self) -> [Self; 2] {
        [0, 1].map(|file| {
            let own =
                |answers: &[bool]| if answers.len() == 2 { vec![answers[file]] } else { answers.to_vec() };
            Self { header: own(&self.header), index: own(&self.index), ..*self }
        })
    }

    pub fn with_letters(&self, letters: Letters) -> Self {
        Self { letters, ..self.clone() }
    }

    pub fn with_volumes(&self, volumes: Volumes) -> Self {
        Self { volumes: if self.page.is_some() { Volumes::Never } else { volumes }, ..self.clone() }
    }

    /// The options for a raster, and those for the lists beside it, to which its page and no-data do not apply.
    pub fn for_raster_and_lists(&self) -> [Self; 2] {
        let [raster, lists] = self.for_each_of_two();
        [raster, Self { nodata: None, page: None, ..lists }]
    }

    /// The option, if any, that has one answer for both of two tables.
    pub fn shared_answer(&self) -> Option<&'static str> {
        [("--header", &self.header), ("--index", &self.index)]
            .into_iter()
            .find(|(_, answers)| answers.len() == 1)
            .map(|(name, _)| name)
    }

    pub(super) fn heeds_marks(&self) -> bool {
        !matches!(self.nodata, Some(None))
    }

    pub(super) fn marker(&self) -> Option<Marker> {
        self.nodata.flatten()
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
            "{option} takes one value, or in dtw, frechet and eikonal one for each of two tables"
        ))),
    }
}
