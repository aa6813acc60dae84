//! From a rule's text to its [`Statements`], by recursive descent.
//!
//! ```text
//! rule       = statement {";" statement} [";"]
//! statement  = [name "="] expression
//! expression = sum [("<" | "<=" | ">" | ">=" | "==" | "!=") sum]
//! sum        = product {("+" | "-") product}
//! product    = signed {("*" | "/") signed}
//! signed     = ("+" | "-") signed | atom [("^" | "**") number]
//! atom       = number | letter | name [index | "." neighbour] | function "(" expression {"," expression} ")"
//!            | "(" expression ")"
//! index      = "[" ("i" | "j") [("+" | "-") number] ["," number] "]"
//! ```

use super::names::{MOST_SAMPLES, Meaning, Names, Sample};
use super::scan::{Scanner, leading_name, leading_number, unknown};
use super::statements::{MOST_STATES, Statements};
use super::tree::{Binary, Comparison, Tree, Unary, Variable};
use crate::error::Result;
use crate::grid::Step;

/// In characters. With the next three, it bounds the stack and the time that a kernel takes to compile.
const LONGEST_RULE: usize = 1000;
/// What the sums of a rule may add to it, when each is written out for every channel.
const LONGEST_SUMS: usize = 4000;
const DEEPEST_NESTING: usize = 32;
const HIGHEST_POWER: u32 = 16;

#[derive(Clone, Copy)]
enum Function {
    Of1(Unary),
    OfMany(Binary),
    If,
    Sum,
}

const FUNCTIONS: [(&str, Function); 9] = [
    ("min", Function::OfMany(Binary::Min)),
    ("max", Function::OfMany(Binary::Max)),
    ("abs", Function::Of1(Unary::Abs)),
    ("sqrt", Function::Of1(Unary::Sqrt)),
    ("exp", Function::Of1(Unary::Exp)),
    ("log", Function::Of1(Unary::Log)),
    ("logaddexp", Function::OfMany(Binary::LogAddExp)),
    ("if", Function::If),
    ("sum", Function::Sum),
];

const NEIGHBOURS: [(&str, Step); 3] = [("n", Step::North), ("w", Step::West), ("nw", Step::NorthWest)];

static BUILT_IN: [(&str, Tree); 3] = [
    ("i", Tree::Variable(Variable::I)),
    ("j", Tree::Variable(Variable::J)),
    ("inf", Tree::Literal(f64::INFINITY)),
];

/// Each symbol's meaning, and whether its operands change places. Longer symbols come first.
const COMPARISONS: [(&str, (Comparison, bool)); 6] = [
    ("<=", (Comparison::AtMost, false)),
    (">=", (Comparison::AtMost, true)),
    ("==", (Comparison::Equal, false)),
    ("!=", (Comparison::Unequal, false)),
    ("<", (Comparison::Less, false)),
    (">", (Comparison::Less, true)),
];

/// Why `name` cannot be given a meaning, if it cannot.
pub(crate) fn objection_to(name: &str) -> Option<&'static str> {
    if name.is_empty() || leading_name(name) != name {
        Some("a name is a letter or `_`, and then letters, digits and `_`")
    } else if find(&NEIGHBOURS, name).is_some() || find(&BUILT_IN, name).is_some() {
        Some("it already has a meaning in rules")
    } else {
        None
    }
}

/// A rule, with the name of each statement that has one.
pub(crate) struct ParsedRule<'t> {
    pub statements: Statements,
    heads: Vec<Option<&'t str>>,
}

/// A number above `largest` is refused.
pub(crate) fn parse_rule<'t>(text: &'t str, names: &mut Names<'_>, largest: f64) -> Result<ParsedRule<'t>> {
    let mut parser = Parser::new("the rule", text, names, largest)?;
    parser.heads = parser.scanner.heads();
    parser.states.push(parser.heads.len().saturating_sub(1));
    let mut trees = Vec::new();
    while trees.is_empty() || !parser.scanner.rest.is_empty() {
        let start = parser.scanner.rest;
        let (head, tree) = parser.statement()?;
        let is_taken =
            |name| parser.heads[..trees.len()].contains(&head) || find(&parser.names.bound, name).is_some();
        let objection = match head {
            Some(name) => objection_to(name).or(is_taken(name).then_some("it has a meaning already")),
            None => (!parser.scanner.rest.is_empty()).then_some("only the last may go without one"),
        };
        if let Some(objection) = objection {
            return Err(parser
                .scanner
                .fault(start, format!("this statement needs a name of its own: {objection}")));
        }
        trees.push(tree);
        parser.defined = trees.len();
    }
    Ok(ParsedRule { statements: Statements { trees, states: parser.states }, heads: parser.heads })
}

impl ParsedRule<'_> {
    /// The border of each state. One that `text` does not name gets its nameless statement, or else 0.
    pub fn parse_border(&self, text: &str, names: &mut Names<'_>, largest: f64) -> Result<Vec<Tree>> {
        let border_of = |(state, &statement): (usize, &usize)| {
            let mut parser = Parser::new("the border", text, names, largest)?;
            (parser.heads, parser.states) = (self.heads.clone(), self.statements.states.clone());
            (parser.own_state, parser.is_border) = (state, true);
            let mut parsed: Vec<(Option<&str>, Tree)> = Vec::new();
            while parsed.is_empty() || !parser.scanner.rest.is_empty() {
                let start = parser.scanner.rest;
                let (head, tree) = parser.statement()?;
                if parsed.iter().any(|(earlier, _)| *earlier == head) {
                    return Err(parser.scanner.fault(start, "an earlier statement gives the same border"));
                }
                head.map(|name| parser.state_named(start, name)).transpose()?;
                parsed.push((head, tree));
            }
            let headed = |head| parsed.iter().find(|(own, _)| *own == head).map(|(_, tree)| tree.clone());
            Ok(headed(self.heads[statement]).or_else(|| headed(None)).unwrap_or(FALSE))
        };
        self.statements.states.iter().enumerate().map(border_of).collect()
    }
}

/// The values of a comparison.
const TRUE: Tree = Tree::Literal(1.0);
const FALSE: Tree = Tree::Literal(0.0);

/// Any number but 0 is true. A comparison chooses by itself, without first becoming a number.
fn choose([test, then, otherwise]: [Tree; 3]) -> Tree {
    let (comparison, [a, b, ..]) = match test {
        Tree::If(comparison, operands) if operands[2..] == [TRUE, FALSE] => (comparison, *operands),
        number => return Tree::If(Comparison::Unequal, [number, FALSE, then, otherwise].into()),
    };
    Tree::If(comparison, [a, b, then, otherwise].into())
}

/// The channel that a sum has reached, and the first series in it that has shown how many there are.
#[derive(Clone, Copy)]
struct Summing<'t> {
    channel: usize,
    over: Option<(&'t str, usize)>,
}

struct Parser<'t, 'p, 'n> {
    scanner: Scanner<'t>,
    names: &'p mut Names<'n>,
    largest: f64,
    depth: usize,
    /// Of the rule's statements, so many of which are `defined` by now.
    heads: Vec<Option<&'t str>>,
    defined: usize,
    states: Vec<usize>,
    /// The one that a bare `n`, `w` or `nw` reads.
    own_state: usize,
    is_border: bool,
    summing: Option<Summing<'t>>,
    summed_length: usize,
}

impl<'t, 'p, 'n> Parser<'t, 'p, 'n> {
    fn new(role: &'static str, text: &'t str, names: &'p mut Names<'n>, largest: f64) -> Result<Self> {
        let scanner = Scanner::new(role, text);
        if let Some((excess, _)) = text.char_indices().nth(LONGEST_RULE) {
            return Err(scanner.fault(&text[excess..], format!("the limit is {LONGEST_RULE} characters")));
        }
        Ok(Self {
            scanner,
            names,
            largest,
            depth: 0,
            heads: Vec::new(),
            defined: 0,
            states: Vec::new(),
            own_state: 0,
            is_border: false,
            summing: None,
            summed_length: 0,
        })
    }

    fn statement(&mut self) -> Result<(Option<&'t str>, Tree)> {
        let (head, tree) = (self.scanner.take_head(), self.expression()?);
        let has_ended = self.scanner.rest.is_empty() || self.scanner.take(";");
        if has_ended { Ok((head, tree)) } else { Err(self.scanner.expected("an operator")) }
    }

    fn expression(&mut self) -> Result<Tree> {
        let left = self.sum()?;
        let Some((comparison, swapped)) = self.scanner.take_any(&COMPARISONS) else { return Ok(left) };
        let (right, next) = (self.sum()?, self.scanner.rest);
        if self.scanner.take_any(&COMPARISONS).is_some() {
            return Err(self.scanner.fault(next, "comparisons do not chain; write (a < b) * (b < c)"));
        }
        let (a, b) = if swapped { (right, left) } else { (left, right) };
        Ok(Tree::If(comparison, [a, b, TRUE, FALSE].into()))
    }

    fn sum(&mut self) -> Result<Tree> {
        self.chain(&[("+", Binary::Add), ("-", Binary::Subtract)], Self::product)
    }

    fn product(&mut self) -> Result<Tree> {
        self.chain(&[("*", Binary::Multiply), ("/", Binary::Divide)], Self::signed)
    }

    fn chain(
        &mut self,
        operators: &[(&str, Binary)],
        operand: fn(&mut Self) -> Result<Tree>,
    ) -> Result<Tree> {
        let mut left = operand(self)?;
        while let Some(operation) = self.scanner.take_any(operators) {
            left = Tree::Fold(operation, vec![left, operand(self)?]);
        }
        Ok(left)
    }

    fn signed(&mut self) -> Result<Tree> {
        if let Some(negative) = self.scanner.take_any(&[("-", true), ("+", false)]) {
            let tree = self.nested(Self::signed)?;
            return Ok(if negative { Tree::Unary(Unary::Negate, tree.into()) } else { tree });
        }
        let base = self.atom()?;
        if !self.scanner.take("^") && !self.scanner.take("**") {
            return Ok(base);
        }
        let start = self.scanner.rest;
        match self.scanner.advance(leading_number(start)).parse() {
            Ok(exponent @ 1..=HIGHEST_POWER) => Ok(Tree::Power(base.into(), exponent)),
            _ => Err(self.scanner.fault(
                start,
                format!(
                    "a power is a whole number from 1 to {HIGHEST_POWER}; for others write exp(p * log(x))"
                ),
            )),
        }
    }

    fn atom(&mut self) -> Result<Tree> {
        let start = self.scanner.rest;
        if self.scanner.take("(") {
            let inside = self.nested(Self::expression)?;
            return self.close(")", "an operator or `)`").map(|()| inside);
        }
        if let Some(letter) = self.scanner.take_letter() {
            return Ok(Tree::Literal(u32::from(letter).into()));
        }
        match (leading_name(start), leading_number(start)) {
            ("", "") => Err(self.scanner.expected("a number, a name or `(`")),
            ("", digits) => match self.scanner.advance(digits).parse() {
                Ok(value) if value <= self.largest => Ok(Tree::Literal(value)),
                Ok(_) => Err(self.scanner.fault(start, format!("{digits} is too large for the precision"))),
                Err(_) => Err(self.scanner.fault(start, format!("`{digits}` is not a number"))),
            },
            (name, _) => {
                self.scanner.advance(name);
                if self.scanner.take("(") { self.call(start, name) } else { self.value(start, name) }
            }
        }
    }

    /// Goes on from after the name.
    fn value(&mut self, start: &str, name: &'t str) -> Result<Tree> {
        if let Some(tree) = find(&BUILT_IN, name) {
            return Ok(tree.clone());
        }
        let bound = self.names.bound.iter().position(|(known, _)| *known == name);
        let statement = self.heads.iter().position(|&head| head == Some(name));
        let variable = match (find(&NEIGHBOURS, name), bound.map(|k| (k, self.names.bound[k].1)), statement) {
            (Some(&step), ..) => Variable::Neighbour(step, self.own_state),
            (_, Some((_, Meaning::Variable(variable))), _) => variable,
            (_, Some((series, Meaning::Series { axis, channels })), _) => {
                self.sample(start, name, series, axis, channels)?
            }
            (_, _, Some(_)) if self.scanner.take(".") => {
                let neighbour = leading_name(self.scanner.rest);
                let &step =
                    find(&NEIGHBOURS, neighbour).ok_or_else(|| self.scanner.expected("`n`, `w` or `nw`"))?;
                self.scanner.advance(neighbour);
                Variable::Neighbour(step, self.state_named(start, name)?)
            }
            (_, _, Some(k)) if k < self.defined => Variable::Statement(k),
            (_, _, Some(_)) => {
                let fault = format!(
                    "`{name}` has no value yet in this cell; its neighbours are {name}.n, {name}.w and {name}.nw"
                );
                return Err(self.scanner.fault(start, fault));
            }
            _ if find(&FUNCTIONS, name).is_some() => {
                return Err(self.scanner.expected(&format!("`(` after `{name}`")));
            }
            _ => {
                let own = self
                    .names
                    .bound
                    .iter()
                    .map(|(name, _)| *name)
                    .chain(self.heads.iter().flatten().copied());
                let known =
                    own.chain(NEIGHBOURS.map(|(name, _)| name)).chain(BUILT_IN.iter().map(|(name, _)| *name));
                return Err(self.scanner.fault(start, unknown("name", name, known)));
            }
        };
        Ok(Tree::Variable(variable))
    }

    /// In a rule, the statement becomes a state if it is none yet.
    fn state_named(&mut self, start: &str, name: &str) -> Result<usize> {
        let statement = self.heads.iter().position(|&head| head == Some(name));
        let fault = match (self.states.iter().position(|&k| Some(k) == statement), statement) {
            (Some(state), _) => return Ok(state),
            (_, Some(k)) if !self.is_border && self.states.len() < MOST_STATES => {
                self.states.push(k);
                return Ok(self.states.len() - 1);
            }
            (_, Some(_)) if self.is_border => {
                format!("`{name}` has no border, since the rule never reads it in a neighbour")
            }
            (_, Some(_)) => format!("the limit is {MOST_STATES} states"),
            (_, None) => unknown("state", name, self.states.iter().filter_map(|&k| self.heads[k])),
        };
        Err(self.scanner.fault(start, fault))
    }

    /// Goes on from after the name of a series.
    fn sample(
        &mut self,
        start: &str,
        name: &'t str,
        series: usize,
        axis: usize,
        channels: Option<usize>,
    ) -> Result<Variable> {
        let index = ["i", "j"][axis];
        let (offset, channel) = if self.scanner.take("[") { self.index(name, index)? } else { (0, None) };
        let channel = match (channel, channels, &mut self.summing) {
            (Some(channel), Some(count), _) if channel >= count => {
                Err(format!("`{name}` has no channel {channel}: it has {count}, counted from 0"))
            }
            (Some(channel), ..) => Ok(channel),
            (None, Some(count), Some(Summing { channel, over })) => {
                match *over.get_or_insert((name, count)) {
                    (first, other) if other != count => Err(format!(
                        "the series differ in their numbers of channels: `{first}` has {other}, and `{name}` has {count}"
                    )),
                    _ => Ok(*channel),
                }
            }
            (None, Some(count @ 2..), None) => Err(format!(
                "`{name}` has {count} channels: pick one, as in {name}[{index}, 0], or add over them with sum(...)"
            )),
            (None, ..) => Ok(0),
        };
        let variable = channel.and_then(|channel| {
            let variable = self.names.variable_for(axis, Sample { series, channel, offset });
            variable.ok_or_else(|| {
                format!("the limit is {MOST_SAMPLES} different samples of the {}", ["rows", "columns"][axis])
            })
        });
        variable.map_err(|fault| self.scanner.fault(start, fault))
    }

    /// Goes on from after the `[`, and gives the offset and any channel.
    fn index(&mut self, name: &str, index: &str) -> Result<(isize, Option<usize>)> {
        if leading_name(self.scanner.rest) != index {
            return Err(self.scanner.expected(&format!("`{index}`, along which `{name}` runs")));
        }
        self.scanner.advance(index);
        let sign = self.scanner.take_any(&[("+", 1), ("-", -1)]);
        let offset = sign.map(|sign| self.whole_number().map(|steps| sign * steps as isize)).transpose()?;
        let channel = self.scanner.take(",").then(|| self.whole_number()).transpose()?;
        self.close("]", "`]`").map(|()| (offset.unwrap_or(0), channel))
    }

    fn whole_number(&mut self) -> Result<usize> {
        let digits = leading_number(self.scanner.rest);
        let number: u32 = digits.parse().map_err(|_| self.scanner.expected("a whole number"))?;
        self.scanner.advance(digits);
        Ok(number as usize)
    }

    /// Goes on from after the `(`.
    fn call(&mut self, start: &str, name: &str) -> Result<Tree> {
        let Some(&function) = find(&FUNCTIONS, name) else {
            return Err(self
                .scanner
                .fault(start, unknown("function", name, FUNCTIONS.iter().map(|(name, _)| *name))));
        };
        let operand = if let Function::Sum = function { Self::over_channels } else { Self::expression };
        let mut operands = vec![self.nested(operand)?];
        while self.scanner.take(",") {
            operands.push(self.nested(Self::expression)?);
        }
        self.close(")", "an operator, `,` or `)`")?;
        let count = operands.len();
        let takes = |wanted| self.scanner.fault(start, format!("`{name}` takes {wanted}, not {count}"));
        match function {
            Function::Of1(operation) if count == 1 => Ok(Tree::Unary(operation, operands.remove(0).into())),
            Function::Sum if count == 1 => Ok(operands.remove(0)),
            Function::Of1(_) | Function::Sum => Err(takes("1 argument")),
            Function::OfMany(_) if count == 1 => Err(takes("2 or more arguments")),
            Function::OfMany(operation) => Ok(Tree::Fold(operation, operands)),
            Function::If => operands.try_into().map(choose).map_err(|_| takes("3 arguments")),
        }
    }

    /// Reads an expression once for each channel of the series in it.
    fn over_channels(&mut self) -> Result<Tree> {
        let start = self.scanner.rest;
        if self.summing.replace(Summing { channel: 0, over: None }).is_some() {
            return Err(self.scanner.fault(start, "a sum cannot hold another"));
        }
        let mut terms = vec![self.expression()?];
        while let Some(Summing { over: over @ Some((_, count)), .. }) = self.summing.take()
            && terms.len() < count
        {
            self.summed_length += start.len() - self.scanner.rest.len();
            if self.summed_length > LONGEST_SUMS {
                let fault = format!(
                    "written out for {count} channels, the sums pass the limit of {LONGEST_SUMS} characters"
                );
                return Err(self.scanner.fault(start, fault));
            }
            (self.scanner.rest, self.summing) = (start, Some(Summing { channel: terms.len(), over }));
            terms.push(self.expression()?);
        }
        Ok(Tree::Fold(Binary::Add, terms))
    }

    fn nested(&mut self, inside: fn(&mut Self) -> Result<Tree>) -> Result<Tree> {
        if self.depth == DEEPEST_NESTING {
            return Err(self
                .scanner
                .fault(self.scanner.rest, format!("the limit is {DEEPEST_NESTING} levels of nesting")));
        }
        self.depth += 1;
        let parsed = inside(self);
        self.depth -= 1;
        parsed
    }

    fn close(&mut self, bracket: &str, wanted: &str) -> Result<()> {
        if self.scanner.take(bracket) { Ok(()) } else { Err(self.scanner.expected(wanted)) }
    }
}

fn find<'t, M>(table: &'t [(&str, M)], name: &str) -> Option<&'t M> {
    table.iter().find(|(known, _)| *known == name).map(|(_, meaning)| meaning)
}
