//! Each call of the driver and of NVRTC fails in turn, from start-up to the last free.

use wavetile::{Backend, CheapestPath, Error, Formula, Mode, Options, Result, Solver};

use crate::emulator::{Emulator, OUT_OF_MEMORY};
use crate::jobs::{SCHEDULES, aligner, costs, dna, on_gpu, solve};
use crate::support::cases::{Case, Draw, PROBLEMS};
use crate::support::random::Random;

/// cust's enum has no such code.
const NEW_CODE: i64 = 915;
const ILLEGAL_ADDRESS: i64 = 700;

/// A case of each problem, and of each way through the GPU back end that a random one may miss.
fn every_path() -> Vec<(String, Options, Case)> {
    let peer = &Solver::new(Backend::Reference).unwrap();
    let draw = &mut Draw { random: Random::new(1), cells: 1000, rule: 1, peer };
    let mut all = Vec::from_iter(PROBLEMS.map(|(name, make)| (name.to_owned(), on_gpu(), make(draw))));
    for schedule in &SCHEDULES[1..] {
        let case = draw.case(|solver| solve(solver, 20, 30));
        all.push((format!("{schedule:?}"), on_gpu().schedule(*schedule), case));
    }
    let (tall, database) = (costs((140, 3)), Vec::from_iter((1..=16).map(|step| dna(9, step))));
    let in_slabs = draw.case(move |solver| solver.solve(&CheapestPath::new(tall.view()).with_table()));
    let in_lanes = draw.case(move |solver| solver.search(&aligner(Mode::Local), &["GATTACA"], &database, 2));
    all.push(("slabs".into(), on_gpu().memory(1), in_slabs));
    all.push(("a query to a warp".into(), on_gpu(), in_lanes));
    all
}

/// `judge` gets each error and, if that came after start-up, the outcome of the same solver's next try.
fn fail_each_call(emulator: &mut Emulator, code: i64, judge: fn(&Error, Option<Result<()>>) -> bool) {
    emulator.set("FAIL_CODE", code);
    for (name, options, case) in every_path() {
        let mut errors = 0;
        for call in 1.. {
            emulator.set("FAIL_CALL", call);
            let failure = match Solver::with_options(options.clone()) {
                Ok(solver) => case(&solver).err().map(|error| (error, Some(case(&solver)))),
                Err(error) => Some((error, None)),
            };
            let when = format!("when call {call} of {name} failed: {failure:?}");
            errors += i64::from(failure.is_some());
            assert!(failure.is_none_or(|(error, next)| judge(&error, next)), "{when}");
            emulator.assert_nothing_leaked(&when);
            if emulator.get("FAIL_CALL") > 1 {
                // A failure to free is dropped, and a lack of memory gets a second try.
                assert!(errors > if code == OUT_OF_MEMORY { 0 } else { call / 2 }, "{errors} errors {when}");
                break;
            }
        }
    }
}

fn carries(error: &Error, code: i64) -> bool {
    match error {
        Error::Driver { code: found, .. } => i64::from(*found) == code,
        Error::NoGpu { reason, .. } => reason.contains(&format!("{code} from cuInit")),
        Error::Compiler { reason, .. } => reason.contains("NVRTC_ERROR"),
        _ => false,
    }
}

#[test]
fn a_passing_failure_keeps_its_code_and_leaves_the_solver_usable() {
    let Some(mut emulator) = Emulator::take() else { return };
    fail_each_call(&mut emulator, NEW_CODE, |error, next| {
        carries(error, NEW_CODE) && next.is_none_or(|next| next.is_ok())
    });
}

#[test]
fn a_lack_of_memory_is_named_and_leaves_the_solver_usable() {
    let Some(mut emulator) = Emulator::take() else { return };
    fail_each_call(&mut emulator, OUT_OF_MEMORY, |error, next| {
        matches!(error, Error::OutOfMemory { .. } | Error::Compiler { .. })
            && next.is_none_or(|next| next.is_ok())
    });
}

#[test]
fn a_lasting_failure_leaves_the_solver_clearly_dead() {
    let Some(mut emulator) = Emulator::take() else { return };
    emulator.set("STICKY", 1);
    fail_each_call(&mut emulator, ILLEGAL_ADDRESS, |error, next| {
        let says_so = |error: Error| error.to_string().contains("until the program restarts");
        carries(error, ILLEGAL_ADDRESS) && next.is_none_or(|next| next.is_err_and(says_so))
    });
}

#[test]
fn a_rule_is_compiled_once_for_each_solver() {
    let Some(emulator) = Emulator::take() else { return };
    for solvers in 1..=2 {
        let solver = Solver::with_options(on_gpu()).unwrap();
        for (rows, columns, step) in [(3, 4, 1.0), (700, 50, 2.0), (1, 900, 0.5)] {
            let rule = Formula::<f32>::new("max(n, w) + step").number("step", step).shape((rows, columns));
            assert_eq!(solver.solve(&rule).unwrap().value, (rows + columns - 1) as f32 * step);
        }
        assert_eq!(emulator.get("COMPILATIONS"), solvers);
    }
}
