//! Class labels, and how well neighbours predict them.

/// The label that most of `voters` have. They come nearest first, and the nearest decides a tie.
pub fn majority<'a>(voters: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let mut tallies: Vec<(&str, usize)> = Vec::new();
    for voter in voters {
        match tallies.iter_mut().find(|(label, _)| are_same(label, voter)) {
            Some((_, votes)) => *votes += 1,
            None => tallies.push((voter, 1)),
        }
    }
    tallies.into_iter().rev().max_by_key(|&(_, votes)| votes).map(|(label, _)| label)
}

/// Numbers are equal however they are spelt, as `1` and `1.0` are.
pub fn are_same(a: &str, b: &str) -> bool {
    let real = |label: &str| label.replace(',', ".").parse::<f64>().ok();
    match (a.parse::<i128>(), b.parse()) {
        (Ok(a), Ok(b)) => a == b,
        _ => a == b || real(a).is_some_and(|a| Some(a) == real(b)),
    }
}

#[cfg(test)]
mod tests {
    use super::majority;

    #[test]
    fn most_votes_win_and_then_the_nearest() {
        let winner = |voters: &'static str| majority(voters.split_whitespace());
        assert_eq!(
            ["a b b", "a b c", "c a b b a", "2 1 1.0", ""].map(winner),
            [Some("b"), Some("a"), Some("a"), Some("1"), None]
        );
    }
}
