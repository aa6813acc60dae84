//! `--all-pairs`: one or two sets of series, their distance matrix and their nearest neighbours.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};
use wavetile::{AllPairs, Nearest, Neighbours, SeriesSet, Steps};

use super::labels;
use super::summary::{print_list, print_summary};
use super::tables::{TableRun, check_close, check_equal};
use crate::choice::{OrNone, or_none};
use crate::formats::json;
use crate::formats::matrices::{Array, Element, Float, Purpose, ReadArgs, Records, SeriesArgs, Set};

#[derive(clap::Args)]
pub struct PairArgs {
    /// Take each file as a set of series: a table's rows, an array of 3 axes, or a .ts file. List the nearest
    /// neighbour of each, or write all distances to -o
    #[arg(long, group = "ranked", conflicts_with = "path")]
    pub all_pairs: bool,

    /// List the K nearest neighbours of each series
    #[arg(long, value_name = "K", requires = "ranked")]
    pub top: Option<NonZeroUsize>,

    /// The column, from 0, that holds each row's label and is no sample; 0 in the UCR archive
    #[arg(long, value_name = "K|none", requires = "all_pairs")]
    #[arg(value_parser = or_none::<usize>("expected a column's number, from 0, or `none`"))]
    label_column: Option<OrNone<usize>>,

    /// NaN at the end of a series is padding, which is the default
    #[arg(long, requires = "all_pairs")]
    padded: bool,
}

pub struct SetFile<T> {
    pub name: String,
    pub set: Set<T>,
}

impl<T: Float> SetFile<T> {
    pub fn read(
        path: &Path,
        args: &PairArgs,
        read: &ReadArgs,
        series: &SeriesArgs,
        run: &TableRun,
    ) -> Result<Self> {
        let label_column = args.label_column.flatten();
        let input =
            run.read(path, read, Purpose::Records(Records { label_column, missing: series.missing }))?;
        if args.label_column.is_none() && input.array.is_table() {
            input.get(Array::rule_out_labels::<T>)?;
        }
        let set = input.get(|array| array.set(label_column, series))?;
        Ok(Self { name: input.name, set })
    }

    pub fn series(&self) -> SeriesSet<'_, T> {
        self.set.iter().collect()
    }

    /// For a message about channels.
    pub fn describe(&self) -> String {
        let steps = self.set.iter().map(|series| series.nrows()).max().unwrap_or(0);
        format!(
            "{} has {} series of up to {steps} x {} samples",
            self.name,
            self.set.count(),
            self.set.channels()
        )
    }

    fn label(&self, row: usize) -> Option<&str> {
        Some(&self.set.labels.as_ref()?[row])
    }

    /// For each length, the first series that has it and how many do.
    fn lengths(&self) -> BTreeMap<usize, (usize, usize)> {
        let mut lengths = BTreeMap::new();
        for (row, series) in self.set.iter().enumerate() {
            lengths.entry(series.nrows()).or_insert((row, 0)).1 += 1;
        }
        lengths
    }
}

/// The sets of the rows and of the columns, which may be one.
pub struct Pairs<'a, T> {
    pub x: &'a SetFile<T>,
    pub y: &'a SetFile<T>,
    pub args: &'a PairArgs,
}

impl<T: Float> Pairs<'_, T> {
    /// Solves `problem`, writes its files and lists the neighbours. Its `steps` may leave some pairs without a path.
    pub fn finish(&self, mut run: TableRun, problem: AllPairs<T>, steps: Steps) -> Result<()> {
        let problem = self.args.top.into_iter().map(usize::from).fold(problem, AllPairs::top);
        let (rows, columns, tolerance) = (self.x.set.count(), self.y.set.count(), run.tolerance);
        let Neighbours { top, .. } =
            run.solve(&problem, &[rows, columns], |found, expected| compare(found, expected, tolerance))?;
        let (args, session) =
            (run.args, run.commit(&format!("distances from {} to {}", self.x.name, self.y.name))?);
        if args.output.is_some() && self.args.top.is_none() {
            print_summary(args.format, &json!({ "rows": rows, "columns": columns }))?;
        } else {
            let lines = top.iter().enumerate().flat_map(|(row, neighbours)| {
                neighbours.iter().zip(1..).map(move |(nearest, rank)| self.line(row, rank, nearest))
            });
            print_list(args.format, lines)?;
        }
        let without_path = self.pairs_without_path(steps);
        without_path.into_iter().chain(self.wrong_labels(&top)).for_each(|note| session.note(note));
        session.finish();
        Ok(())
    }

    fn line(&self, row: usize, rank: usize, nearest: &Nearest<T>) -> Value {
        let fields = [
            ("row", Some(json!(row))),
            ("rank", self.args.top.map(|_| json!(rank))),
            ("nearest", Some(json!(nearest.row))),
            ("value", Some(json::number(nearest.value))),
            ("label", self.x.label(row).map(Value::from)),
            ("nearest_label", self.y.label(nearest.row).map(Value::from)),
        ];
        fields.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
    }

    fn pairs_without_path(&self, steps: Steps) -> Option<String> {
        let (heights, widths) = (self.x.lengths(), self.y.lengths());
        let kinds = heights.iter().flat_map(|down| widths.iter().map(move |across| (down, across)));
        let mut blocked = kinds.filter_map(|((&height, &(row, rows)), (&width, &(column, columns)))| {
            Some((rows * columns, (row, column), steps.obstacle(height, width, false)?))
        });
        let (count, (row, column), reason) = blocked.next()?;
        let count = count + blocked.map(|(count, ..)| count).sum::<usize>();
        Some(format!("{count} of the pairs have no path, such as row {row} and column {column}: {reason}"))
    }

    /// A note on the rows whose neighbours predict another label than their own.
    fn wrong_labels(&self, top: &[Vec<Nearest<T>>]) -> Option<String> {
        let (own, others) = (self.x.set.labels.as_ref()?, self.y.set.labels.as_ref()?);
        let is_wrong = |(label, neighbours): &(&String, &Vec<Nearest<T>>)| {
            let voters = neighbours.iter().filter(|nearest| Element::to_f64(nearest.value).is_finite());
            let predicted = labels::majority(voters.map(|nearest| others[nearest.row].as_str()));
            !predicted.is_some_and(|predicted| labels::are_same(label, predicted))
        };
        let judge = match top.first()?.len() {
            1 => "the nearest neighbour".into(),
            voters => format!("the majority of the {voters} nearest"),
        };
        let wrong = own.iter().zip(top).filter(is_wrong).count();
        Some(format!("{judge} has another label in {wrong} of {} rows", own.len()))
    }
}

/// Under a `tolerance`, rounding may swap neighbours whose values are close, so only those are compared.
fn compare<T: Float>(found: &Neighbours<T>, expected: &Neighbours<T>, tolerance: Option<f64>) -> Result<()> {
    for (row, (found, expected)) in found.top.iter().zip(&expected.top).enumerate() {
        for ((found, expected), rank) in found.iter().zip(expected).zip(1..) {
            let neighbour = format!("row {row}'s neighbour of rank {rank}");
            if tolerance.is_none() {
                check_equal(&neighbour, found.row, expected.row)?;
            }
            check_close(&format!("the value of {neighbour}"), found.value, expected.value, tolerance)?;
        }
        check_equal(&format!("the number of row {row}'s neighbours"), found.len(), expected.len())?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use wavetile::{Backend, Cost, Solver};

    use super::*;

    #[test]
    fn a_check_covers_every_rank_and_forgives_only_inexact_rules_a_swap() {
        let set = ndarray::array![[0.0], [-1.0], [1.0]];
        let problem = AllPairs::dtw_within(set.view(), Cost::Squared).top(2);
        let expected = Solver::new(Backend::Reference).unwrap().solve(&problem).unwrap();
        let mut found = expected.clone();
        found.top[0].swap(0, 1);
        assert!(compare(&found, &expected, None).unwrap_err().to_string().contains("rank 1 is 2"));
        compare(&found, &expected, Some(1e-9)).unwrap();
        found.top[2][1].value = 5.0;
        let fault = compare(&found, &expected, Some(1e-9)).unwrap_err().to_string();
        assert!(fault.contains("row 2's neighbour of rank 2 is 5.0"), "{fault}");
    }
}
