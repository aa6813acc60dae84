//! An array as a series, and two series with their channels matched.

use std::collections::HashMap;

use anyhow::{Result, bail, ensure};
use ndarray::{Axis, CowArray, Ix2};

use super::annotations::{Headings, counts_from};
use super::array::Array;
use super::element::Float;
use super::missing::{MISSING_ADVICE, Missing};
use super::nodata::place;
use crate::process::printable::quoted;

#[derive(clap::Args, Clone, Default)]
pub struct SeriesArgs {
    /// Read only these channels of a series, by their headings or by their numbers from 0
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    pub channels: Vec<String>,

    /// The axis along which time runs: 0 for a row for each time step, 1 for a row for each channel, as aeon has it
    #[arg(long, value_name = "0|1", value_parser = clap::value_parser!(u8).range(0..=1))]
    pub time_axis: Option<u8>,

    /// What to do where a series lacks a sample
    #[arg(long, value_enum, value_name = "HOW")]
    pub missing: Option<Missing>,

    /// The channels are to be latitude and longitude.
    #[arg(skip)]
    pub is_track: bool,
}

pub struct Series<'a, T> {
    /// A row for each time step and a column for each channel.
    pub samples: CowArray<'a, T, Ix2>,
    headings: Headings,
    /// The file or an option has shown which way time runs.
    knows_time_axis: bool,
    /// Whether `--channels`, if given, named channels of this file.
    is_picked: Option<bool>,
}

impl Array {
    /// `args`, unless the array holds letters, which leave nothing open.
    pub(super) fn heeded<'a>(&self, args: &'a SeriesArgs) -> &'a SeriesArgs {
        static NONE: SeriesArgs =
            SeriesArgs { channels: Vec::new(), time_axis: None, missing: None, is_track: false };
        if self.text.as_ref().is_some_and(|text| text.are_letters) { &NONE } else { args }
    }

    pub fn series<T: Float>(&self, args: &SeriesArgs) -> Result<Series<'_, T>> {
        let args = self.heeded(args);
        let headings = self.text.as_ref().map(|text| text.headings.clone()).unwrap_or_default();
        let has_key = self.text.as_ref().is_some_and(|text| text.has_key);
        let steps_are_rows = args.time_axis == Some(0) || has_key || are_descriptive(&headings);
        let (samples, is_turned) = match self.shape[..] {
            [steps] => (self.convert::<T>((steps, 1))?, false),
            [rows, columns] => {
                let is_text_row = rows == 1 && columns > 1 && self.text.is_some() && !steps_are_rows;
                (self.convert((rows, columns))?, args.time_axis == Some(1) || is_text_row)
            }
            _ => bail!("a series has 1 or 2 axes, but this array's shape is {:?}", self.shape),
        };
        let cell = |step, channel| if is_turned { (channel, step) } else { (step, channel) };
        let mut series = Series {
            samples: if is_turned { samples.reversed_axes() } else { samples },
            headings: if is_turned { Headings::default() } else { headings },
            knows_time_axis: steps_are_rows || is_turned,
            is_picked: None,
        };
        let picked = series.pick(&args.channels)?;
        if series.samples.iter().any(|sample| sample.is_nan()) {
            let Some(missing) = args.missing else {
                let gaps = series.samples.indexed_iter().filter(|(_, sample)| sample.is_nan());
                let cell = gaps.map(|((step, at), _)| cell(step, picked[at])).next().unwrap_or_default();
                bail!("the sample at {} is NaN; {MISSING_ADVICE}", place(cell));
            };
            series.samples = missing.repair(series.samples.view())?.into();
        }
        if args.is_track {
            series.put_latitude_first()?;
        }
        Ok(series)
    }
}

impl<T: Float> Series<'_, T> {
    /// Keeps the channels with these `names`, and returns where they stood.
    fn pick(&mut self, names: &[String]) -> Result<Vec<usize>> {
        let count = self.samples.ncols();
        let is_number = |name: &String| name.trim().parse::<usize>().is_ok();
        // The names may be meant for the other file.
        let needs_no_names = !are_descriptive(&self.headings) && count == names.len();
        let is_unknown = |name| !is_number(name) && self.headings.find(name).is_empty();
        self.is_picked = (!names.is_empty()).then(|| !(needs_no_names && names.iter().all(is_unknown)));
        if self.is_picked != Some(true) {
            return Ok((0..count).collect());
        }
        let find = |name: &String| match (&self.headings.find(name)[..], name.trim().parse()) {
            (&[channel], _) => Ok(channel),
            ([], Ok(channel)) if channel < count => Ok(channel),
            ([], _) => bail!("has no channel {} for --channels: it has {}", quoted(name), self.describe()),
            _ => bail!("has several columns called {}; give --channels their numbers, from 0", quoted(name)),
        };
        let channels = names.iter().map(find).collect::<Result<Vec<_>>>()?;
        self.select(&channels);
        Ok(channels)
    }

    /// Takes a single time step of several channels as one channel.
    pub fn turn_single_step(&mut self) {
        if self.samples.nrows() == 1 {
            self.samples.swap_axes(0, 1);
            self.headings = Headings::default();
        }
    }

    pub fn has_coordinates(&self) -> bool {
        self.headings.coordinates().is_some()
    }

    /// Headings decide which channel is which. `x,y` could be either way round.
    fn put_latitude_first(&mut self) -> Result<()> {
        match self.headings.coordinates() {
            Some(columns) if self.samples.ncols() == 2 => {
                self.select(&columns);
                self.is_picked = Some(true);
            }
            _ => ensure!(
                self.samples.ncols() == 2
                    && (self.is_picked == Some(true) || !are_descriptive(&self.headings)),
                "has {}, but haversine needs a latitude and a longitude; head them lat and lon, or give just those \
                 two to --channels, in that order",
                self.describe()
            ),
        }
        Ok(())
    }

    fn select(&mut self, channels: &[usize]) {
        if !channels.iter().copied().eq(0..self.samples.ncols()) {
            self.samples = self.samples.select(Axis(1), channels).into();
            self.headings = self.headings.select(channels);
        }
    }

    fn describe(&self) -> String {
        let (steps, channels) = self.samples.dim();
        let names = if self.headings.is_empty() {
            String::new()
        } else {
            format!(", headed {}", self.headings.listed())
        };
        format!("{steps} x {channels} samples{names}")
    }

    /// Puts the channels of `other` in the order of these.
    pub fn match_channels(&self, other: &mut Self) -> Result<()> {
        let (steps, channels) = self.samples.dim();
        let both = format!("the first has {} and the second {}", self.describe(), other.describe());
        ensure!(
            channels == other.samples.ncols(),
            "the series differ in their numbers of channels: {both}; pick some with --channels, or give \
             --time-axis 1 if each row is a channel, --index yes,no or no,yes if one has an index, or --decimal \
             comma if a comma is no separator"
        );
        ensure!(
            self.knows_time_axis
                || other.knows_time_axis
                || steps >= channels
                || steps != other.samples.nrows(),
            "both are {steps} x {channels}, which is more channels than samples; give --time-axis 1 if each row is \
             a channel, or --time-axis 0 if each is a time step"
        );
        let (own, others) = (&self.headings, &other.headings);
        ensure!(
            own.is_empty()
                || others.is_empty()
                || self.is_picked.is_some()
                || could_be_samples(own) == could_be_samples(others),
            "only one of the headings looks like a row of samples: {both}; give --header yes,no or no,yes"
        );
        ensure!(
            [self.is_picked, other.is_picked] != [Some(false); 2],
            "neither has headings with the names in --channels; give the channels' numbers, from 0"
        );
        if self.is_picked.is_some() || channels == 1 {
            return Ok(());
        }
        let share_a_name = || own.rows.iter().flatten().any(|name| !others.find(name).is_empty());
        match match_names(own, others) {
            Some(order) => other.select(&order),
            None => ensure!(
                !(share_a_name() || are_descriptive(own) && are_descriptive(others)),
                "the channels' names differ: {both}; give --channels the names that they share, or numbers such \
                 as 0,1 to match by position"
            ),
        }
        Ok(())
    }
}

/// Whether `headings` say what the columns are, as `0,1,2` and `V1,V2` do not.
fn are_descriptive(headings: &Headings) -> bool {
    headings.are_stated() && headings.rows.iter().flatten().any(|name| !name.ends_with(char::is_numeric))
}

/// Whether `headings` are numbers other than 0, 1, 2, which `--header yes` makes a heading of.
fn could_be_samples(headings: &Headings) -> bool {
    headings.rows.last().is_some_and(|row| {
        let is_number = |name: &String| name.replace(',', ".").parse::<f64>().is_ok();
        row.iter().all(is_number) && !counts_from(0, row.iter().map(String::as_str))
    })
}

/// For each of the columns of `own`, the one of `other` with its name, if the two have the same names.
fn match_names(own: &Headings, other: &Headings) -> Option<Vec<usize>> {
    if own.rows == other.rows {
        return own.rows.first().map(|row| (0..row.len()).collect());
    }
    let order = |own: &[String], other: &[String]| {
        let mut columns: HashMap<_, _> = other.iter().map(|name| name.to_lowercase()).zip(0..).collect();
        own.iter().map(|name| columns.remove(&name.to_lowercase())).collect()
    };
    own.rows.iter().rev().find_map(|own| other.rows.iter().rev().find_map(|other| order(own, other)))
}
