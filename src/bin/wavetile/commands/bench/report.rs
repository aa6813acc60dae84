//! Prints each timing as soon as it is known.

use std::io::Write;

use anyhow::Result;
use serde_json::json;

use super::timing::Timing;
use crate::commands::Format;
use crate::files::OutputFile;
use crate::json;

pub struct Row<'a> {
    pub job: &'a str,
    pub size: usize,
    /// The back end, or what differs from the GPU's usual launch.
    pub setting: &'a str,
    pub timing: Timing,
    pub checked_by: &'a str,
}

pub struct Report {
    format: Format,
    out: OutputFile,
    devices: Vec<String>,
}

impl Report {
    pub fn start(format: Format) -> Result<Self> {
        let mut report = Self { format, out: OutputFile::stdout(), devices: Vec::new() };
        if format == Format::Text {
            report.line([
                "job",
                "n",
                "setting",
                "Gcell/s",
                "spread",
                "kernel ms",
                "solve ms",
                "blocks",
                "checked by",
            ])?;
        }
        Ok(report)
    }

    pub fn add(&mut self, row: &Row<'_>) -> Result<()> {
        let Row { job, size, setting, checked_by, timing: Timing { stats, runs, spread } } = row;
        let rate = stats.cells as f64 / row.timing.seconds();
        let (kernel, solve) =
            (stats.gpu.map(|gpu| gpu.kernel_time.as_secs_f64()), stats.solve_time.as_secs_f64());
        let blocks = stats.gpu.map(|gpu| gpu.blocks);
        if !self.devices.contains(&stats.device) {
            self.devices.push(stats.device.clone());
        }
        match self.format {
            Format::Text => self.line([
                job,
                &size.to_string(),
                setting,
                &format!("{:.2}", rate / 1e9),
                &format!("{:.1}%", spread * 100.0),
                &kernel.map_or(String::new(), |seconds| format!("{:.3}", seconds * 1e3)),
                &format!("{:.3}", solve * 1e3),
                &blocks.map_or(String::new(), |blocks| blocks.to_string()),
                checked_by,
            ])?,
            Format::Json => json::write_line(
                &mut self.out,
                &json!({
                    "job": job, "size": size, "setting": setting, "device": stats.device, "cells": stats.cells,
                    "cells_per_second": json::number(rate), "spread": json::number(*spread), "runs": runs,
                    "kernel_seconds": kernel, "solve_seconds": solve, "blocks": blocks, "checked_by": checked_by,
                }),
            )?,
        }
        Ok(self.out.flush()?)
    }

    pub fn finish(mut self) -> Result<()> {
        if self.format == Format::Text {
            writeln!(
                self.out,
                "\nMedians on {}. A GPU's rates are in kernel time.",
                self.devices.join(" and ")
            )?;
        }
        self.out.commit()
    }

    fn line(
        &mut self,
        [job, size, setting, rate, spread, kernel, solve, blocks, check]: [&str; 9],
    ) -> Result<()> {
        Ok(writeln!(
            self.out,
            "{job:<13} {size:>9} {setting:<11} {rate:>8} {spread:>7} {kernel:>10} {solve:>10} {blocks:>6}  {check}"
        )?)
    }
}
