//! Deals a block of pairs out to cards or ranks.

use ndarray::Array2;

use crate::error::Result;
use crate::grid::{Member, PairBorders, Pairs, Rect, try_filled};
use crate::problems::number::Real;
use crate::rules::float::nearest;
use crate::runtime::{Key, PairRule, SolveContext, Workload};

/// The values that matter, row by row, each after the number of pairs that are left out before it.
type Sparse = Vec<(usize, f64)>;

/// As `SolveContext::solve_pairs`, on all workers. `sets` is the key of the rule and its samples.
pub(super) fn solve_in_shares<T: Real, R: PairRule<Entry = T>>(
    context: &SolveContext<'_>,
    (rule, borders): (&R, &PairBorders<R::Edge>),
    pairs: Pairs<'_>,
    sets: &dyn Fn() -> Key,
) -> Result<Array2<T>> {
    let cells = if context.has_team() { pairs.cells() } else { 0 };
    if !context.shares(cells) {
        return context.solve_pairs(rule, borders, pairs);
    }
    let load = Workload::crossed(pairs.x.iter().map(Member::len), pairs.y.iter().map(Member::len), 1);
    let block = context.key_if_needed(|| {
        let facts = |member: &Member| (member.samples.clone(), member.radius as u64, member.cutoff);
        let members = [pairs.x, pairs.y].map(|side| Vec::from_iter(side.iter().map(facts)));
        Key::of(&("all pairs", sets(), members, pairs.wanted))
    });
    let solve = |context: &SolveContext<'_>, part: &Rect| {
        if part.cells_in(pairs.wanted) == 0 {
            return Ok(Sparse::new());
        }
        let pairs = pairs.part(part);
        if let ([x], [y], true) = (pairs.x, pairs.y, context.has_team()) {
            let key = || Key::of(&(block, part));
            return Ok(vec![(0, context.lead_pair(rule, borders, [x, y], key)?)]);
        }
        Ok(sparse(pairs, &context.solve_pairs(rule, borders, pairs)?))
    };
    let (mut all, estimate) =
        (try_filled(pairs.shape(), T::infinity())?, context.estimate_grids(rule, cells, &pairs.largest()));
    context.spread(
        &load.only(pairs.wanted, cells),
        estimate,
        || block,
        &solve,
        &mut |part, values: Sparse| {
            let mut next = 0;
            for (left_out, value) in values {
                next += left_out;
                all[[part.rows.start + next / part.width(), part.columns.start + next % part.width()]] =
                    nearest(value);
                next += 1;
            }
            Ok(())
        },
    )?;
    Ok(all)
}

/// Leaves out the pairs that are not wanted, and those above both cutoffs.
fn sparse<T: Real>(pairs: Pairs<'_>, cells: &Array2<T>) -> Sparse {
    let (mut kept, mut left_out) = (Sparse::new(), 0);
    for ((a, b), &value) in cells.indexed_iter() {
        let value: f64 = value.into();
        if !pairs.is_wanted(a, b) || value > pairs.x[a].cutoff.max(pairs.y[b].cutoff) {
            left_out += 1;
        } else {
            kept.push((std::mem::take(&mut left_out), value));
        }
    }
    kept
}
