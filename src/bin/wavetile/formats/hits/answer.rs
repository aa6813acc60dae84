//! A score, or a whole alignment, and how two of them differ.

use wavetile::{Alignment, Run, Score, Strand};

#[derive(PartialEq, Eq)]
pub enum Answer {
    Score(i32, Strand),
    Alignment(Alignment),
}

impl From<Score> for Answer {
    fn from(Score { score, strand, .. }: Score) -> Self {
        Self::Score(score, strand)
    }
}

impl Answer {
    pub fn score(&self) -> i32 {
        match self {
            Self::Score(score, _) | Self::Alignment(Alignment { score, .. }) => *score,
        }
    }

    pub fn strand(&self) -> Strand {
        match self {
            Self::Score(_, strand) | Self::Alignment(Alignment { strand, .. }) => *strand,
        }
    }

    pub fn alignment(&self) -> Option<&Alignment> {
        match self {
            Self::Score(..) => None,
            Self::Alignment(alignment) => Some(alignment),
        }
    }

    /// The first field, by its JSON name, that is not as in the reference's answer.
    pub fn first_difference(&self, reference: &Self) -> Option<String> {
        if self == reference {
            return None;
        }
        let (ours, theirs) = (self.fields(), reference.fields());
        let difference = ours.zip(theirs).find(|(ours, theirs)| ours != theirs);
        Some(difference.map_or("the answers differ".into(), |((field, ours), (_, theirs))| {
            format!("{field} is {ours}, but the reference gives {theirs}")
        }))
    }

    /// Names and values, with the CIGAR run by run since it may be megabytes long.
    fn fields(&self) -> impl Iterator<Item = (String, String)> {
        let field = |name: &str, value: &dyn ToString| (name.to_owned(), value.to_string());
        let positions =
            self.alignment().into_iter().flat_map(move |Alignment { query, target, cigar, .. }| {
                let runs =
                    cigar.runs().iter().map(|Run { operation, length }| format!("{length}{operation}"));
                let runs =
                    (1..).zip(runs.chain(["absent".into()])).map(|(n, run)| (format!("cigar run {n}"), run));
                [
                    field("query_start", &query.start),
                    field("query_end", &query.end),
                    field("target_start", &target.start),
                    field("target_end", &target.end),
                ]
                .into_iter()
                .chain(runs)
            });
        [field("score", &self.score()), field("strand", &self.strand())].into_iter().chain(positions)
    }
}

#[cfg(test)]
mod tests {
    use wavetile::{Aligner, Backend, Mode, Scoring, Solver};

    use super::*;

    fn local(target: &[u8]) -> Answer {
        let aligner = Aligner::new(Mode::Local, Scoring::dna(2, -3));
        let solver = Solver::new(Backend::Reference).unwrap();
        Answer::Alignment(solver.align(&aligner, b"GATTACAGC", target).unwrap())
    }

    #[test]
    fn the_first_differing_field_is_named() {
        let difference = |target| local(target).first_difference(&local(b"GATCACAGC"));
        assert_eq!(difference(b"GATCACAGC"), None);
        assert_eq!(difference(b"GATTACAGC").unwrap(), "score is 18, but the reference gives 13");
        assert_eq!(difference(b"TGATCACAGC").unwrap(), "target_start is 1, but the reference gives 0");
        assert_eq!(difference(b"GATTGCAGC").unwrap(), "cigar run 1 is 4=, but the reference gives 3=");
    }
}
