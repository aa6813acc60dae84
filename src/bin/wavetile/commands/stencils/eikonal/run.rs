//! Reads the model and the survey, solves, and writes what was asked for.

use anyhow::{Result, anyhow, bail, ensure};
use ndarray::{Array2, ArrayView1, IxDyn};
use serde_json::Value;
use wavetile::{Eikonal, Settled};

use super::args::Args;
use super::survey::Units;
use crate::commands::stencils::sweeps::{settle, summary_of};
use crate::commands::tables::{Precision, TableRun};
use crate::formats::json;
use crate::formats::matrices::{AtNoData, Float, Input, MatrixFile, Volumes};
use crate::plot::Survey;
use crate::process::exit::UsageError;

const SPACING_ADVICE: &str = "give the distances between rows and between columns with --spacing HY,HX";

pub fn run(args: &Args) -> Result<()> {
    match args.precision {
        Precision::F64 => run_in::<f64>(args),
        Precision::F32 => run_in::<f32>(args),
    }
}

fn run_in<T: Float>(args: &Args) -> Result<()> {
    let paths = [Some(args.speed.as_path()), args.sources.as_deref(), args.receivers.as_deref()];
    let paths = Vec::from_iter(paths.into_iter().flatten());
    let mut run = TableRun::start(&args.table, None, &paths)?;
    let [times_file, rays_file] =
        [&args.times, &args.rays].map(|path| path.as_deref().map(|path| MatrixFile::create(path, &paths)));
    let (times_file, rays_file) = (times_file.transpose()?, rays_file.transpose()?);
    let has_planes = args.source.iter().chain(&args.spacing).any(|numbers| numbers.0.len() == 3);
    let [of_speed, of_lists] = args.table.read.for_raster_and_lists();
    run.reading = of_speed.with_volumes(if has_planes { Volumes::Any } else { Volumes::Thick });
    let input = run.read_raster(&args.speed, AtNoData::Infinity)?;
    if let Some(option) = args.table.read.shared_answer().filter(|_| input.array.is_text() && paths.len() > 1)
    {
        bail!(UsageError(format!(
            "{option} needs an answer for the speed and one for the positions, such as `{option} no,yes`"
        )));
    }
    let speed = input.get(|array| array.shaped(array.matrix::<T>()?))?;
    let spacings = spacings_of(args, &input, speed.ndim())?;
    let in_force = spacings.clone().unwrap_or(vec![1.0; speed.ndim()]);
    let units = Units::new(args.positions, &in_force, speed.shape(), of_lists);
    let sources = units.sources(args, &run)?;
    let receivers = args.receivers.as_deref().map(|path| units.read(path, &run)).transpose()?;
    let receivers = receivers.unwrap_or_else(|| Array2::zeros((0, speed.ndim())));
    let nodata = input.nodata().map(|mask| input.array.shaped(mask.into())).transpose()?;

    let problem =
        Eikonal::from_positions(speed.view(), sources.view()).spacings(&in_force).scheme(args.scheme);
    let problem =
        args.limit.sweeps.into_iter().fold(problem.receivers(receivers.view()), Eikonal::max_sweeps);
    let problem = nodata.iter().map(|mask| mask.view()).fold(problem, Eikonal::nodata);
    let problem = if rays_file.is_some() { problem.with_rays() } else { problem };
    run.through = Some(sources.row(0).iter().map(|&index| index.round() as usize).collect());
    let Settled::<T, IxDyn> { times, rays, sweeps, converged, .. } = if args.each {
        run.tables = Some(sources.nrows());
        settle(&mut run, &problem.each(), speed.shape())?
    } else {
        settle(&mut run, &problem, speed.shape())?
    };

    let mut summary = summary_of(speed.shape(), sweeps, converged);
    let listed = |times: ArrayView1<T>| Value::from_iter(times.iter().map(|&time| json::number(time)));
    match times_file {
        Some(file) => run.write_beside(file, times.view())?,
        None if args.receivers.is_none() => {}
        None if args.each => summary["times"] = times.outer_iter().map(listed).collect(),
        None => summary["times"] = listed(times.row(0)),
    }
    if let Some(file) = rays_file {
        run.write_beside(file, units.rows_of_rays(&rays, receivers.nrows(), args.each)?.view())?;
    }
    // Under --each the plot is of the first source.
    let shown = if args.each { sources.slice_move(ndarray::s![..1, ..]) } else { sources };
    let rays = rays.into_iter().take(receivers.nrows()).collect();
    (run.overlay.contours, run.overlay.spacings) = (true, spacings);
    run.overlay.survey = Survey { sources: shown, receivers, rays };
    run.finish(&format!("travel times through {}", input.name), &summary)
}

/// One for each axis, if the options or the file state any.
fn spacings_of(args: &Args, input: &Input, axes: usize) -> Result<Option<Vec<f64>>> {
    match (&args.spacing, &input.array.georeference) {
        (Some(given), _) => {
            let count = given.0.len();
            ensure!(
                count == 1 || count == axes,
                "the speed has {axes} axes, so --spacing takes one number or {axes}, and not {count}"
            );
            Ok(Some(given.0.iter().copied().cycle().take(axes).collect()))
        }
        (None, Some(_)) if axes == 3 => {
            bail!("{}: its georeferencing has no distance between pages; give --spacing HZ,HY,HX", input.name)
        }
        (None, Some(georeference)) => {
            let pixel = georeference
                .spacing()
                .map_err(|cause| anyhow!("{}: {cause}; {SPACING_ADVICE}", input.name))?;
            Ok(Some(<[f64; 2]>::from(pixel).to_vec()))
        }
        (None, None) => Ok(None),
    }
}
