//! A score, or a whole alignment, and how two of them differ.

use wavetile::{Alignment, Hit, HitScore, Score, Strand};

#[derive(PartialEq, Eq)]
pub struct Answer {
    pub score: i32,
    pub strand: Strand,
    pub frame: Option<i8>,
    pub alignment: Option<Alignment>,
}

impl From<Score> for Answer {
    fn from(Score { score, strand, .. }: Score) -> Self {
        Self { score, strand, frame: None, alignment: None }
    }
}

impl From<Alignment> for Answer {
    fn from(alignment: Alignment) -> Self {
        Self { score: alignment.score, strand: alignment.strand, frame: None, alignment: Some(alignment) }
    }
}

impl From<HitScore> for Answer {
    fn from(HitScore { score, strand, frame, .. }: HitScore) -> Self {
        Self { score, strand, frame, alignment: None }
    }
}

impl From<Hit> for Answer {
    fn from(Hit { alignment, frame, .. }: Hit) -> Self {
        Self { frame, ..alignment.into() }
    }
}

impl Answer {
    /// The first field, by its JSON name, that is not as in the reference's answer.
    pub fn first_difference(&self, reference: &Self) -> Option<String> {
        if self == reference {
            return None;
        }
        let difference =
            self.fields().into_iter().zip(reference.fields()).find(|(ours, theirs)| ours != theirs);
        Some(difference.map_or("the answers differ".into(), |((field, ours), (_, theirs))| {
            format!("{field} is {ours}, but the reference gives {theirs}")
        }))
    }

    /// Names and values, with the CIGAR run by run since it may be megabytes long.
    fn fields(&self) -> Vec<(String, String)> {
        let field = |name: &str, value: &dyn ToString| (name.to_owned(), value.to_string());
        let mut fields = vec![field("score", &self.score), field("strand", &self.strand)];
        fields.extend(self.frame.map(|frame| field("frame", &frame)));
        if let Some(Alignment { query, target, cigar, .. }) = &self.alignment {
            fields.extend([field("query_start", &query.start), field("query_end", &query.end)]);
            fields.extend([field("target_start", &target.start), field("target_end", &target.end)]);
            let runs = cigar.runs().iter().map(|run| format!("{}{}", run.length, run.operation));
            fields
                .extend((1..).map(|number| format!("cigar run {number}")).zip(runs.chain(["absent".into()])));
        }
        fields
    }
}

#[cfg(test)]
mod tests {
    use wavetile::{Aligner, Backend, Mode, Scoring, Solver};

    use super::*;

    fn local(target: &[u8]) -> Answer {
        let aligner = Aligner::new(Mode::Local, Scoring::dna(2, -3));
        let solver = Solver::new(Backend::Reference).unwrap();
        Answer::from(solver.align(&aligner, b"GATTACAGC", target).unwrap())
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
