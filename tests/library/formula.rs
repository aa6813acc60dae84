//! Typed rules. On the emulator each new rule costs a run of the C++ compiler, so a rule meets many shapes.

use std::convert::identity;
use std::sync::{Arc, Mutex};

use approx::assert_relative_eq;
use ndarray::{Array1, Array2, ArrayView2, array, s};
use wavetile::{
    Aligner, Alphabet, Backend, CheapestPath, Dtw, Error, Formula, Gap, Integral, Mode, Options, Real,
    Scoring,
};

use crate::support::random::{BASES, Random};
use crate::support::solvers::{
    Subject, any_shape, on_every_backend, peer_of, scale, seeds, solvers_with, usual_solver,
};

on_every_backend!(
    edit_distance_equals_an_alignment,
    dtw_equals_the_built_in,
    grids_equal_path_and_integral,
    random_rules_agree,
    a_rule_may_use_every_name,
    exp_and_log_agree_closely,
    the_first_nan_is_named,
    min_and_max_pass_nan_on,
    zero_has_no_sign,
);

const FROM_THE_CORNER: &str = "if(i == j, 0, inf)";
/// Beside the edges of a lane, a strip and a tile.
const SHAPES: [(usize, usize); 9] =
    [(1, 1), (1, 70), (70, 1), (15, 33), (17, 64), (257, 31), (512, 65), (531, 130), (40, 1025)];

/// Every configuration but grid-sync, which a rule's kernel lacks.
pub fn solvers_for_rules(backend: Backend, adjust: fn(Options) -> Options) -> Vec<Subject> {
    let mut all = solvers_with(backend, "", adjust);
    all.retain(|solver| !solver.to_string().contains("GridSync"));
    all
}

#[cfg(feature = "cuda")]
#[test]
fn grid_sync_on_the_gpu_is_refused() {
    let solver = Subject::new(Backend::Gpu, "", Options::default().schedule(wavetile::Schedule::GridSync));
    assert!(matches!(solver.solve(&Formula::<f32>::new("n").shape((2, 2))), Err(Error::Compiler { .. })));
}

fn reals<T: Real>(random: &mut Random, shape: (usize, usize)) -> Array2<T> {
    random.costs(shape).mapv(|cost| T::from(cost).unwrap())
}

fn bits<T: Real>(table: &Option<Array2<T>>) -> Array2<u64> {
    table.as_ref().unwrap().mapv(|cell| Into::<f64>::into(cell).to_bits())
}

fn edit_distance_equals_an_alignment(backend: Backend) {
    let unit_costs = Scoring::uniform(Alphabet::Text, 0, -1).gap(Gap { open: 0, extend: 1 });
    let (aligner, peer) = (Aligner::new(Mode::Global, unit_costs), peer_of(backend));
    for (solver, (_, mut random)) in solvers_for_rules(backend, identity).iter().zip(seeds(16)) {
        for shape in [any_shape(&mut random, 600), random.pick(&SHAPES)] {
            let letters = random.related(BASES, shape, 0.2);
            let [a, b] = letters.each_ref().map(|word| Array1::from_iter(word.iter().map(|&c| f64::from(c))));
            let edits = Formula::new("min(n + 1, w + 1, nw + if(a == b, 0, 1))").border("max(i, j) + 1");
            let found = solver.solve(&edits.rows("a", a.view()).columns("b", b.view())).unwrap().value;
            let score = peer.score(&aligner, &letters[0], &letters[1]).unwrap().score;
            assert_eq!(found, f64::from(-score), "{solver}, {shape:?}");
        }
    }
}

fn dtw_equals_the_built_in(backend: Backend) {
    let (solver, peer, mut random) = (usual_solver(backend), peer_of(backend), Random::new(1));
    let large = if scale() > 1 { (20_011, 30_001) } else { (1100, 2100) };
    for (height, width) in SHAPES.into_iter().chain([large]) {
        let (x, y) = (reals::<f32>(&mut random, (height, 1)), reals::<f32>(&mut random, (width, 1)));
        let rule = Formula::new("(x - y)^2 + min(n, w, nw)").border(FROM_THE_CORNER);
        let rule = rule.rows("x", x.column(0)).columns("y", y.column(0));
        let expected = peer.solve(&Dtw::new(x.view(), y.view())).unwrap().value;
        assert_eq!(solver.solve(&rule).unwrap().value, expected, "{height} x {width}");
    }
}

fn grids_equal_path_and_integral(backend: Backend) {
    let (peer, mut random) = (peer_of(backend), Random::new(2));
    let mut all = solvers_for_rules(backend, |options| options.memory(100_000));
    all.push(usual_solver(backend));
    for (solver, shape) in all.iter().cycle().zip(SHAPES.iter().rev().chain(&SHAPES)) {
        let cost = random.costs((shape.1, shape.0)).reversed_axes();
        let rule = Formula::new("c + min(nw, w, n)").border(FROM_THE_CORNER).grid("c", cost.view());
        let expected = peer.solve(&CheapestPath::new(cost.view()).with_table()).unwrap().table;
        assert_eq!(solver.solve(&rule.with_table()).unwrap().table, expected, "{solver}, {shape:?}");

        let [a, b] = [(); 2].map(|()| random.costs(*shape).mapv(|cost| (cost * 256.0).floor()));
        let rule = Formula::new("a - b + n + w - nw").grid("b", b.view()).grid("a", a.view());
        let expected = peer.solve(&Integral::new((&a - &b).view()).with_table()).unwrap().table;
        assert_eq!(solver.solve(&rule.with_table()).unwrap().table, expected, "{solver}, {shape:?}");
    }
}

/// A rule without `exp` and `log`.
fn any_rule(random: &mut Random, depth: usize, names: &[&str]) -> String {
    if depth == 0 {
        return random.pick(names).into();
    }
    let forms = [
        "(@ + @)",
        "(@ - @)",
        "(@ * @)",
        "(@ / (1 + abs(@)))",
        "-@",
        "sqrt(abs(@))",
        "(@)^3",
        "min(@, @, @)",
        "max(@, @)",
        "if(@ < @, @, @)",
        "if(@ >= @, @, @)",
        "(@ == @)",
        "(@ != @)",
        "(@ > @)",
        "if(@, @, @)",
    ];
    let mut parts = random.pick(&forms).split('@');
    let start = parts.next().unwrap().to_string();
    parts.fold(start, |text, part| {
        let shallower = random.below(depth).max(depth.saturating_sub(2));
        text + &any_rule(random, shallower, names) + part
    })
}

fn random_rules_agree(backend: Backend) {
    let all = solvers_for_rules(backend, identity);
    let count = if backend == Backend::Gpu { 4 } else { 60 };
    for (seed, mut random) in seeds(count) {
        let solver = &all[seed % all.len()];
        if seed % 2 == 0 {
            check_random_rule::<f32>(solver, backend, &mut random, seed % 4 < 2);
        } else {
            check_random_rule::<f64>(solver, backend, &mut random, seed % 4 < 2);
        }
    }
}

fn check_random_rule<T: Real>(solver: &wavetile::Solver, backend: Backend, random: &mut Random, whole: bool) {
    let names = ["n", "w", "nw", "i", "j", "x", "u", "y", "v", "k", "0.3", "2", "g", "h"];
    let names = &names[..names.len() - if whole { 0 } else { 2 }];
    // The bounds keep the cells finite, and the neighbours make each one count.
    let [first, second] = [(); 2].map(|()| any_rule(random, 3, names));
    let text = format!("max(-3, min({first} - {second}, 3)) + 0.25 * (n + nw) + 0.5 * w * (abs(w) < 50)");
    for shape in [any_shape(random, 300), random.pick(&SHAPES)] {
        let [g, h] = [(); 2].map(|()| reals::<T>(random, shape).mapv(|cell| (cell + cell).round() - cell));
        let rule = (Formula::new(&text).border("i - j * k").number("k", T::from(0.7).unwrap()))
            .rows("x", g.column(0))
            .rows("u", h.slice(s![..;-1, 0]))
            .columns("y", g.row(0))
            .columns("v", h.row(0))
            .grid("g", g.view())
            .grid("h", h.view());
        let rule = if whole { rule.with_table() } else { rule };
        let outcome = |solver: &wavetile::Solver| match solver.solve(&rule) {
            Ok(filled) => Ok((Into::<f64>::into(filled.value).to_bits(), whole.then(|| bits(&filled.table)))),
            Err(Error::NotANumber { row, column, .. }) => Err((row, column)),
            Err(error) => panic!("{text}: {error}"),
        };
        assert!(outcome(solver) == outcome(&peer_of(backend)), "{solver:?}, {shape:?}: {text}");
    }
}

/// Such a rule leaves a GPU lane room for only one row.
fn a_rule_may_use_every_name(backend: Backend) {
    let values = Random::new(3).costs((32, 100));
    let terms = Vec::from_iter((0..32).map(|k| format!("w / (s{k} + 33)")));
    let mut rule = Formula::new(&format!("n + {}", terms.join(" + "))).border("1");
    for (k, series) in values.outer_iter().enumerate() {
        let bind = if k % 3 == 0 { Formula::rows } else { Formula::columns };
        rule = bind(rule, &format!("s{k}"), series);
    }
    assert_eq!(usual_solver(backend).solve(&rule).unwrap(), peer_of(backend).solve(&rule).unwrap());
}

fn exp_and_log_agree_closely(backend: Backend) {
    // The logarithm of the number of paths, which is 40 choose 20.
    let rule = Formula::<f64>::new("log(exp(n) + exp(w))").border("if(j == 0, 0, -inf)").shape((21, 21));
    assert!(!rule.is_exact().unwrap());
    let found = usual_solver(backend).solve(&rule).unwrap().value;
    assert_relative_eq!(found, 137_846_528_820_f64.ln(), max_relative = 1e-12);
}

fn the_first_nan_is_named(backend: Backend) {
    // No cell reads a neighbour, or a neighbour's NaN is in a branch that is not taken.
    let rules = [
        "sqrt(abs(i - a) + abs(j - b) - 1) + 0 / (abs(i - a - 1) + j)",
        "if(n < 9, min(0 / ((i != a) + (j != b)), w), 0)",
    ];
    let solver = usual_solver(backend);
    for (text, with_table) in [(rules[0], false), (rules[0], true), (rules[1], false)] {
        for (a, b) in [(0, 0), (0, 149), (300, 77), (599, 149)] {
            let rule = Formula::new(text).number("a", a as f32).number("b", b as f32).shape((600, 150));
            let mut clean = |band: ArrayView2<f32>| {
                assert!(band.iter().all(|cell| !cell.is_nan()));
                Ok(())
            };
            let outcome =
                if with_table { solver.solve_in_bands(&rule, &mut clean) } else { solver.solve(&rule) };
            assert!(
                matches!(outcome, Err(Error::NotANumber { row, column, .. }) if (row, column) == (a, b)),
                "{text} at {a}, {b}: {outcome:?}"
            );
        }
    }
}

fn min_and_max_pass_nan_on(backend: Backend) {
    let text = "if(k < 1, min(sqrt(a), sqrt(b)), max(sqrt(a), sqrt(b)))";
    for solver in solvers_for_rules(backend, identity) {
        for (k, a, b) in [(0.0, -1.0, 4.0), (0.0, 4.0, -1.0), (1.0, -1.0, 4.0), (1.0, 4.0, -1.0)] {
            let rule = Formula::<f32>::new(text).number("k", k).number("a", a).number("b", b).shape((1, 1));
            assert!(matches!(solver.solve(&rule), Err(Error::NotANumber { .. })), "{solver}: {k}, {a}, {b}");
        }
    }
}

fn zero_has_no_sign(backend: Backend) {
    let (x, y) = (array![0.0_f32, -0.0], array![0.0_f32, -0.0, 1.0, 2.0]);
    let rule = Formula::new(
        "if(y == 2, -0, if(y == 1, if(sqrt(-y) < 1, sqrt(-y), 7), 1 / min(x, y) + 1 / max(-x, y)))",
    );
    let filled =
        usual_solver(backend).solve(&rule.rows("x", x.view()).columns("y", y.view()).with_table()).unwrap();
    let row = [f32::INFINITY, f32::INFINITY, 7.0, 0.0];
    assert_eq!((bits(&filled.table), filled.value.to_bits()), (bits(&Some(ndarray::arr2(&[row, row]))), 0));
}

fn value_of(text: &str) -> Result<f64, String> {
    let solved = usual_solver(Backend::Cpu).solve(&Formula::new(text).number("gap", 3.0).shape((1, 1)));
    solved.map(|filled| filled.value).map_err(|error| error.to_string())
}

#[test]
fn operators_bind_as_in_arithmetic() {
    let values = [
        ("1 - 2 - 3", -4.0),
        ("24 / 4 / 2 + 2 * gap", 9.0),
        ("-gap^2 + 2 ** 3", -1.0),
        ("1e1+.5-2E-1*5", 9.5),
        ("1 + 1 == 2", 1.0),
        ("(2 >= 2) + (2 > 2) * 2 + (1 <= 2) * 4 + (3 < 2) * 8", 5.0),
        ("if(gap, 1, 2) + max(1, 5, -inf, 2)\n", 6.0),
    ];
    for (text, value) in values {
        assert_eq!(value_of(text), Ok(value), "{text}");
    }
    assert_eq!(value_of(&format!("1{}", "+1".repeat(499))), Ok(500.0));
}

#[test]
fn a_fault_in_the_text_is_pointed_at() {
    assert_eq!(
        value_of("n + gpa").unwrap_err(),
        "the rule, at character 5: unknown name `gpa`; did you mean `gap`? known names: gap, n, w, nw, i, j, inf\n  \
         n + gpa\n      ^"
    );
    let faults = [
        ("", "character 1: expected a number, a name or `(`, but found the end"),
        ("mni(n, w)", "character 1: unknown function `mni`; did you mean `min`?"),
        ("min(n, w", "character 9: expected an operator, `,` or `)`, but found the end"),
        ("1 + abs(n, w)", "character 5: `abs` takes 1 argument, not 2"),
        ("if(n, w)", "`if` takes 3 arguments, not 2"),
        ("if(n = w, 1, 0)", "equality is `==`"),
        ("0 < n < 1", "character 7: comparisons do not chain"),
        ("n \u{2212} 1", "character 3: expected an operator, but found U+2212"),
        ("gap[i]", "only the name of a series takes an index"),
        ("n^0.5", "a power is a whole number"),
        ("1.2.3", "`1.2.3` is not a number"),
        ("1e999", "too large"),
        ("n; }", "only the last may go without one"),
        (&"(".repeat(40), "32 levels of nesting"),
        (&"-".repeat(40), "32 levels of nesting"),
        (&"é".repeat(1001), "character 1001: the limit is 1000 characters"),
    ];
    for (text, fault) in faults {
        let message = value_of(text).unwrap_err();
        assert!(message.contains(fault), "{text}: {message}");
    }
}

#[test]
fn bad_bindings_are_refused() {
    let (three, none, holed) = (array![1.0, 2.0, 3.0], Array1::zeros(0), array![[1.0, f32::NAN]]);
    let rule = || Formula::new("n");
    let many = (0..33).fold(rule(), |rule, k| rule.number(&format!("k{k}"), 0.0));
    let faults = [
        (rule().rows("x", three.view()), "nothing sets the number of columns"),
        (rule().rows("x", three.view()).shape((2, 2)), "`x` gives 3 rows, but the shape gives 2"),
        (rule().rows("x", three.view()).columns("y", none.view()), "`y` is empty"),
        (rule().grid("g", holed.view()), "`g` holds NaN at row 0, column 1"),
        (rule().columns("y", holed.row(0)).shape((1, 2)), "`y` holds NaN at element 1"),
        (rule().number("w", 1.0), "cannot bind the name `w`"),
        (rule().number("a b", 1.0), "cannot bind the name `a b`"),
        (rule().number("k", 1.0).number("k", 1.0), "bound twice"),
        (many, "the limit is 32 names"),
        (rule().border("1e39"), "the border, at character 1: 1e39 is too large"),
        (rule().border("if(i < 0, 0, w)").shape((2, 2)), "the border gives NaN at i = 0, j = -1"),
        (rule().shape((1, usize::MAX)), "out of host memory"),
    ];
    for (rule, fault) in faults {
        let message = usual_solver(Backend::Cpu).solve(&rule).unwrap_err().to_string();
        assert!(message.contains(fault), "{message}");
    }
}

#[test]
fn progress_counts_each_cell_once() {
    let last = Arc::new(Mutex::new((0, 0)));
    let seen = Arc::clone(&last);
    let options = Options::default().backend(Backend::Cpu).threads(1).progress(move |progress| {
        *seen.lock().unwrap() = (progress.done, progress.total);
        std::ops::ControlFlow::Continue(())
    });
    let rule = Formula::<f64>::new("n + 1").shape((700, 90));
    assert_eq!(wavetile::Solver::with_options(options).unwrap().solve(&rule).unwrap().value, 700.0);
    assert_eq!(*last.lock().unwrap(), (63_000, 63_000));
}
