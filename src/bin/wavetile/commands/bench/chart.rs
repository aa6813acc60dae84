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

/// What the chart needs of one timing.
pub struct Point {
    panel: String,
    line: usize,
    device: String,
    /// The size, or in a sweep the blocks that were launched.
    x: f64,
    rate: f64,
    ceiling: Option<f64>,
}

impl Point {
    /// `None` for a record that is not a timing.
    pub fn of(record: &Value) -> Result<Option<Self>> {
        let text = |key| record[key].as_str().with_context(|| format!("`{key}` should be a string"));
        let number = |key| {
            (record[key].as_f64().filter(|number| (1e-3..1e20).contains(number)))
                .with_context(|| format!("`{key}` should be a positive number, below 1e20"))
        };
        if text("kind")? != "timing" {
            return Ok(None);
        }
        let (job, size, setting) =
            (text("job")?, number("size")?, text("schedule").or_else(|_| text("backend"))?);
        let (panel, x) = match record["block_limit"] {
            Value::Null => (job.into(), size),
            _ => (format!("{job} {size}, by blocks"), number("blocks")?),
        };
        Ok(Some(Self {
            panel,
            line: (LINES.iter().position(|&(name, _)| name == setting))
                .with_context(|| format!("{setting:?} is no schedule or back end"))?,
            device: text("device")?.into(),
            x,
            rate: number("cells_per_second")?,
            ceiling: number("ceiling_cells_per_second").ok(),
        }))
    }
}

/// Reads what `--format json` printed.
pub fn read(path: &Path) -> Result<Vec<Point>> {
    let mut points = Vec::new();
    for (index, line) in open_text(path)?.lines().enumerate() {
        let point = line.map_err(Into::into).and_then(|line| match line.trim() {
            "" => Ok(None),
            line => {
                Point::of(&serde_json::from_str(line).context("expected a line of `bench --format json`")?)
            }
        });
        points.extend(point.with_context(|| format!("{}, line {}", display_name(path), index + 1))?);
    }
    Ok(points)
}

pub fn draw(points: &[Point], mut out: OutputFile) -> Result<()> {
    ensure!(!points.is_empty(), "there are no timings to draw");
    let (mut chart, mut devices) = (Chart::default(), Vec::new());
    for point in points {
        let line = Line::Solid { name: LINES[point.line].1, colour: point.line };
        chart.add(&point.panel, line, (point.x, point.rate / 1e9));
        if let Some(ceiling) = point.ceiling {
            chart.add(&point.panel, Line::Limit { name: "gpu ceiling" }, (point.x, ceiling / 1e9));
        }
        if !devices.contains(&&*point.device) {
            devices.push(&point.device);
        }
    }
    chart.write(&["Gcell/s against size n; a GPU's in kernel time", &devices.join(" and ")], &mut out)?;
    out.commit()
}
