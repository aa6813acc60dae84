//! The `.ts` files of aeon and sktime: a set of series, one to a line, below `@` tags that describe them.
//!
//! A line is `1,2,3:4,5,6:label`, with a colon after each channel. Under `@timeStamps true` a sample is `(time,1)`.

use std::io::{self, BufRead};

use anyhow::{Context, Result, bail, ensure};

use super::annotations::{Annotations, Stack};
use super::array::Array;
use super::text::{Lines, is_missing, is_number, parse_real};
use crate::process::printable::{printable, quoted};

/// The tags with which a file may open, as [`split_tag`] spells them.
const OPENING_TAGS: &str = "problemname timestamps missing univariate dimension dimensions equallength \
                            serieslength classlabel targetlabel";

/// Whether a text that begins with `start` is such a file.
pub fn is_at(start: &str) -> bool {
    let first = start.split(['\n', '\r']).find_map(without_comment).and_then(split_tag);
    first.is_some_and(|(tag, _)| OPENING_TAGS.split(' ').any(|known| known == tag))
}

/// The series, one below another, with a column for each channel. A missing sample is NaN.
pub fn read(mut lines: Lines<impl BufRead>) -> Result<Array> {
    let mut cases = Cases { tags: Tags::read(&mut lines)?, ..Cases::default() };
    while lines.advance()? {
        if let Some(line) = without_comment(&lines.text()) {
            cases.push(line).with_context(|| lines.place())?;
            cases.stack.lines.push(lines.number());
        }
    }
    let Cases { samples, stack, labels, .. } = cases;
    let steps = *stack.ends.last().context("holds no series below @data")?;
    let array = Array::new(&[steps, samples.len() / steps], samples);
    Ok(Array { text: Some(Annotations { labels, stack: Some(stack), ..Annotations::default() }), ..array })
}

fn without_comment(line: &str) -> Option<&str> {
    Some(line.trim()).filter(|line| !line.is_empty() && !line.starts_with(['#', '%']))
}

/// A tag in lower case, without `@` and `_`, and the first word after it.
fn split_tag(line: &str) -> Option<(String, &str)> {
    let mut words = line.strip_prefix('@')?.split_whitespace();
    Some((words.next()?.to_lowercase().replace('_', ""), words.next().unwrap_or_default()))
}

#[derive(Default)]
struct Tags {
    has_times: bool,
    has_labels: Option<bool>,
    has_one_length: bool,
    channels: Option<usize>,
}

impl Tags {
    /// Reads up to `@data`.
    fn read(lines: &mut Lines<impl BufRead>) -> Result<Self> {
        let mut tags = Self::default();
        while lines.advance()? {
            let (text, place) = (lines.text(), lines.place());
            let Some(line) = without_comment(&text) else { continue };
            let (tag, value) = split_tag(line)
                .with_context(|| format!("{place}: {} is no @ tag, but stands above @data", quoted(line)))?;
            if tag == "data" {
                ensure!(value.is_empty(), "{place}: @data needs a line of its own");
                ensure!(
                    tags.has_labels.is_some(),
                    "{place}: no tag says whether the series have labels; add @classLabel true or @classLabel false"
                );
                return Ok(tags);
            }
            tags.take(&tag, value).with_context(|| format!("{place}: {}", quoted(line)))?;
        }
        bail!("has the tags of a .ts file, but no line @data")
    }

    fn take(&mut self, tag: &str, value: &str) -> Result<()> {
        let is_true = || value.to_lowercase().parse::<bool>().ok().context("expected true or false");
        match tag {
            "timestamps" => self.has_times = is_true()?,
            "classlabel" | "targetlabel" => self.has_labels = self.has_labels.max(Some(is_true()?)),
            "equallength" => self.has_one_length = is_true()?,
            "univariate" if is_true()? => self.channels = Some(1),
            "dimension" | "dimensions" => {
                self.channels = Some(value.parse().ok().context("expected the number of channels")?);
            }
            _ => {}
        }
        Ok(())
    }
}

#[derive(Default)]
struct Cases {
    tags: Tags,
    /// By time step and then by channel.
    samples: Vec<f64>,
    stack: Stack,
    labels: Vec<String>,
}

/// The samples of one channel, and their times if the file has them.
struct Channel<'a> {
    samples: Vec<f64>,
    times: Vec<&'a str>,
}

impl Cases {
    fn push(&mut self, line: &str) -> Result<()> {
        let read = |(at, text)| {
            Channel::read(text, self.tags.has_times).with_context(|| format!("channel {at} (counted from 0)"))
        };
        let (channels, label) = self.split_label(line)?;
        let channels =
            split_outside_brackets(channels, ':').enumerate().map(read).collect::<Result<Vec<_>>>()?;
        self.validate(&channels)?;

        let steps = channels[0].samples.len();
        self.samples.try_reserve(steps * channels.len()).map_err(io::Error::from)?;
        self.samples.extend((0..steps).flat_map(|step| channels.iter().map(move |one| one.samples[step])));
        self.stack.ends.push(self.samples.len() / channels.len());
        self.labels.extend(label.map(|label| printable(label.as_bytes()).into_owned()));
        Ok(())
    }

    fn split_label<'a>(&self, line: &'a str) -> Result<(&'a str, Option<&'a str>)> {
        if self.tags.has_labels != Some(true) {
            // aeon ends the last channel with a colon too.
            return Ok((line.strip_suffix(':').unwrap_or(line), None));
        }
        let label = split_outside_brackets(line, ':').skip(1).last().unwrap_or_default();
        let is_channel = label.trim().starts_with('(') && self.tags.has_times
            || label.split(',').filter(|field| is_number(field.trim())).count() > 1;
        ensure!(
            !label.trim().is_empty() && !is_channel,
            "the tags promise a label after the last colon, and there is none"
        );
        Ok((&line[..line.len() - label.len() - 1], Some(label.trim())))
    }

    fn validate(&mut self, channels: &[Channel]) -> Result<()> {
        let (found, expected) = (channels.len(), *self.tags.channels.get_or_insert(channels.len()));
        ensure!(found == expected, "the number of channels is {found} here, and {expected} above");
        let (first, steps) = (&channels[0], channels[0].samples.len());
        for (at, Channel { samples, times }) in channels.iter().enumerate() {
            let own = samples.len();
            ensure!(
                own == steps,
                "channel 0 has {steps} samples and channel {at} has {own}; write ? for a missing one"
            );
            ensure!(*times == first.times, "channel {at} (counted from 0) has other times than channel 0");
        }
        let above = self.stack.ends.first().copied().unwrap_or(steps);
        ensure!(
            steps == above || !self.tags.has_one_length,
            "the series has {steps} time steps and the first has {above}, although @equalLength is true"
        );
        Ok(())
    }
}

impl<'a> Channel<'a> {
    fn read(text: &'a str, has_times: bool) -> Result<Self> {
        let mut times = Vec::new();
        let mut read = |mut field: &'a str| {
            if has_times {
                let pair = field.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')?.rsplit_once(','));
                let (time, sample) =
                    pair.with_context(|| format!("{} is not (time,sample)", quoted(field)))?;
                times.push(time.trim());
                field = sample.trim();
            }
            parse_real(field).or_else(|error| if is_missing(field) { Ok(f64::NAN) } else { Err(error) })
        };
        let samples = (split_outside_brackets(text, ',').enumerate())
            .map(|(step, field)| read(field.trim()).with_context(|| format!("sample {step}")))
            .collect::<Result<_>>()?;
        Ok(Self { samples, times })
    }
}

/// A sample with a time holds a comma and may hold colons.
fn split_outside_brackets(text: &str, mark: char) -> impl Iterator<Item = &str> {
    let mut is_inside = false;
    text.split(move |letter| {
        is_inside = letter == '(' || is_inside && letter != ')';
        letter == mark && !is_inside
    })
}
