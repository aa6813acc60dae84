//! Prints each measurement as soon as it is known. The JSON form is the record, and the chart is drawn from it.

use std::io::Write;

use anyhow::Result;
use serde_json::{Value, json};
use wavetile::{Ceilings, Schedule};

use super::solvers::Launch;
use super::timing::Timing;
use super::workloads::Workload;
use crate::commands::summary::Format;
use crate::formats::json;
use crate::process::files::OutputFile;

const HEADINGS: [&str; 11] = [
    "job",
    "n",
    "setting",
    "Gcell/s",
    "spread",
    "of ceiling",
    "kernel ms",
    "solve ms",
    "blocks",
    "checked by",
    "notes",
];

pub struct Row<'a> {
    pub workload: &'a Workload,
    pub size: usize,
    pub launch: Launch,
    pub timing: Timing,
    pub checked_by: &'a str,
}

pub struct Report {
    format: Format,
    out: OutputFile,
    ceilings: Option<Ceilings>,
    devices: Vec<String>,
    records: Vec<Value>,
}

impl Report {
    /// `card` is the GPU's name and ceilings.
    pub fn start(format: Format, card: Option<(String, Ceilings)>) -> Result<Self> {
        let ceilings = card.as_ref().map(|&(_, ceilings)| ceilings);
        let mut report =
            Self { format, out: OutputFile::stdout(), ceilings, devices: Vec::new(), records: Vec::new() };
        if let Some((device, ceilings)) = card {
            report.emit(ceilings_record(&device, &ceilings), &ceilings_text(&device, &ceilings))?;
        }
        if format == Format::Text {
            writeln!(report.out, "{}", line(HEADINGS))?;
        }
        Ok(report)
    }

    pub fn add(&mut self, row: &Row<'_>) -> Result<()> {
        let device = &row.timing.stats.device;
        if !self.devices.contains(device) {
            self.devices.push(device.clone());
        }
        let bound = row.workload.bound.filter(|_| row.timing.stats.gpu.is_some());
        let ceiling =
            bound.zip(self.ceilings).map(|(bound, card)| (bound.name(), bound.cells_per_second(&card)));
        self.emit(row.record(ceiling), &row.text(ceiling))
    }

    /// Returns every record.
    pub fn finish(mut self) -> Result<Vec<Value>> {
        if self.format == Format::Text {
            let devices = self.devices.join(" and ");
            writeln!(self.out, "\nMedians on {devices}. A GPU's rates are in kernel time.")?;
        }
        self.out.commit()?;
        Ok(self.records)
    }

    fn emit(&mut self, record: Value, text: &str) -> Result<()> {
        self.format.write(&mut self.out, text, &record)?;
        self.records.push(record);
        Ok(self.out.flush()?)
    }
}

fn ceilings_record(device: &str, card: &Ceilings) -> Value {
    json!({
        "kind": "ceilings",
        "device": device,
        "copy_bytes_per_second": json::number(card.copy_bytes_per_second),
        "add_max_16x2_per_second": json::number(card.add_max_16x2_per_second),
        "add_max_32_per_second": json::number(card.add_max_32_per_second),
        "add_f32_per_second": json::number(card.add_f32_per_second),
        "add_f64_per_second": json::number(card.add_f64_per_second),
        "hand_off_seconds": json::number(card.hand_off_time.as_secs_f64()),
    })
}

fn ceilings_text(device: &str, card: &Ceilings) -> String {
    let lines = [
        ("memory", card.copy_bytes_per_second / 1e9, "GB/s read plus written by a copy"),
        ("min/max", card.add_max_16x2_per_second / 1e9, "G add-max/s on two 16-bit integers"),
        ("", card.add_max_32_per_second / 1e9, "G add-max/s on one 32-bit integer"),
        ("issue", card.add_f32_per_second / 1e9, "G additions/s in f32"),
        ("f64", card.add_f64_per_second / 1e9, "G additions/s in f64"),
        ("hand-off", card.hand_off_time.as_secs_f64() * 1e9, "ns from block to block"),
    ];
    let lines = lines.map(|(name, value, unit)| format!("  {name:<8} {value:>9.1} {unit}\n"));
    format!("Ceilings of {device}\n{}", lines.concat())
}

/// The name of what bounds a row, and the cells a second that it allows.
type Ceiling = Option<(&'static str, f64)>;

impl Row<'_> {
    fn record(&self, ceiling: Ceiling) -> Value {
        let (Timing { stats, runs, spread }, tiles) = (&self.timing, self.launch.tiles);
        let rate = self.timing.cells_per_second();
        json!({
            "kind": "timing",
            "job": self.workload.name,
            "size": self.size,
            "backend": stats.backend.to_string(),
            "device": stats.device,
            "schedule": stats.gpu.map(|_| self.launch.schedule.to_string()),
            "strip_rows": tiles.map(|tiles| tiles.strip_rows),
            "span_columns": tiles.map(|tiles| tiles.span_columns),
            "block_limit": self.swept_limit(),
            "blocks": stats.gpu.map(|gpu| gpu.blocks),
            "resident_blocks": stats.gpu.map(|gpu| gpu.resident_blocks),
            "cells": stats.cells,
            "computed_cells": stats.computed_cells,
            "cells_per_second": json::number(rate),
            "bound_by": ceiling.map(|(name, _)| name),
            "ceiling_cells_per_second": ceiling.map(|(_, limit)| json::number(limit)),
            "share_of_ceiling": ceiling.map(|(_, limit)| json::number(rate / limit)),
            "upload_bytes_per_second": self.upload_rate().map(json::number),
            "kernel_seconds": stats.gpu.map(|gpu| gpu.kernel_time.as_secs_f64()),
            "solve_seconds": stats.solve_time.as_secs_f64(),
            "runs": runs,
            "spread": spread.map(json::number),
            "checked_by": self.checked_by,
        })
    }

    fn text(&self, ceiling: Ceiling) -> String {
        let (stats, rate) = (&self.timing.stats, self.timing.cells_per_second());
        let setting = match (self.swept_limit(), self.launch.schedule) {
            (Some(limit), _) => format!("blocks<={limit}"),
            (None, Schedule::Chain) => stats.backend.to_string(),
            (None, _) => self.launch.schedule.to_string(),
        };
        let share = match ceiling {
            Some((name, limit)) => format!("{:.1}% {name:<7}", 100.0 * rate / limit),
            None => stats.gpu.map_or("", |_| "none   ").into(),
        };
        let tiles =
            self.launch.tiles.map(|tiles| format!("tiles {} x {}", tiles.strip_rows, tiles.span_columns));
        let upload = self.upload_rate().map(|rate| format!("upload {:.1} GB/s", rate / 1e9));
        line([
            self.workload.name,
            &self.size.to_string(),
            &setting,
            &format!("{:.2}", rate / 1e9),
            &self.timing.spread.map_or(String::new(), |spread| format!("{:.1}%", spread * 100.0)),
            &share,
            &stats.gpu.map_or(String::new(), |gpu| format!("{:.3}", gpu.kernel_time.as_secs_f64() * 1e3)),
            &format!("{:.3}", stats.solve_time.as_secs_f64() * 1e3),
            &stats.gpu.map_or(String::new(), |gpu| gpu.blocks.to_string()),
            self.checked_by,
            &Vec::from_iter(tiles.into_iter().chain(upload)).join(", "),
        ])
    }

    /// The limit of a row in the sweep of block counts.
    fn swept_limit(&self) -> Option<usize> {
        self.launch.block_limit.filter(|_| self.launch.schedule == Schedule::Chain)
    }

    /// Over the whole solve, so checking the input and the kernel count against it.
    fn upload_rate(&self) -> Option<f64> {
        let stats = &self.timing.stats;
        let bytes = self.workload.uploaded_bytes.filter(|_| stats.gpu.is_some())?;
        Some(bytes * stats.cells as f64 / stats.solve_time.as_secs_f64())
    }
}

fn line(
    [job, size, setting, rate, spread, share, kernel, solve, blocks, check, notes]: [&str; 11],
) -> String {
    let line = format!(
        "{job:<13} {size:>8} {setting:<12} {rate:>8} {spread:>6} {share:>14} {kernel:>9} {solve:>9} {blocks:>6}  \
         {check:<10}  {notes}"
    );
    line.trim_end().into()
}
