//! Lays the JSON records of a run out as a chart, whether they are fresh or were saved.

use std::io::BufRead;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::plot::{Chart, Line};
use crate::process::files::{OutputFile, display_name, open_text};

/// Each schedule or back end, and its name in the key. The order fixes their colours.
const LINES: [(&str, &str); 5] = [
    ("chain", "gpu chain"),
    ("grid-sync", "gpu grid-sync"),
    ("launches", "gpu launches"),
    ("cpu", "cpu"),
    ("reference", "reference"),
];

#[derive(Default)]
pub struct Timings {
    chart: Chart,
    devices: Vec<String>,
}

impl Timings {
    /// Passes over a record that is not a timing.
    pub fn add(&mut self, record: &Value) -> Result<()> {
        let text = |key| record[key].as_str().with_context(|| format!("`{key}` should be a string"));
        let number = |key| {
            (record[key].as_f64().filter(|number| (1e-3..1e20).contains(number)))
                .with_context(|| format!("`{key}` should be a positive number, below 1e20"))
        };
        if text("kind")? != "timing" {
            return Ok(());
        }
        let (job, size, device) = (text("job")?, number("size")?, text("device")?.to_owned());
        let (panel, x) = match record["block_limit"] {
            Value::Null => (job.into(), size),
            _ => (format!("{job} {size}, by blocks"), number("blocks")?),
        };
        let setting = text("schedule").or_else(|_| text("backend"))?;
        let colour = (LINES.iter().position(|&(name, _)| name == setting))
            .with_context(|| format!("{setting:?} is no schedule or back end"))?;
        let line = Line::Solid { name: LINES[colour].1, colour };
        self.chart.add(&panel, line, (x, number("cells_per_second")? / 1e9));
        if let Ok(ceiling) = number("ceiling_cells_per_second") {
            self.chart.add(&panel, Line::Limit { name: "gpu ceiling" }, (x, ceiling / 1e9));
        }
        if !self.devices.contains(&device) {
            self.devices.push(device);
        }
        Ok(())
    }

    /// Reads what `--format json` printed.
    pub fn read(&mut self, path: &Path) -> Result<()> {
        open_text(path)?.lines().zip(1..).try_for_each(|(line, number)| {
            let added = line.map_err(Into::into).and_then(|line| match line.trim() {
                "" => Ok(()),
                line => self.add(&line.parse().context("expected a line of `bench --format json`")?),
            });
            added.with_context(|| format!("{}, line {number}", display_name(path)))
        })
    }

    pub fn draw(&self, mut out: OutputFile) -> Result<()> {
        ensure!(!self.devices.is_empty(), "there are no timings to draw");
        let heading = ["Gcell/s against size n; a GPU's in kernel time", &self.devices.join(" and ")];
        self.chart.write(&heading, &mut out)?;
        out.commit()
    }
}
