//! `println!`, whose arguments are taken apart into scalars and the text between them.

use super::{Flow, Lowering, Val};
use crate::ir::{Builder, Format, Stmt, Value};
use crate::lang::syntax::Expr;

impl Lowering {
    pub fn print(&mut self, pieces: &[&str], formats: &[Format], args: &[Expr]) -> Flow {
        let mut texts = vec![pieces[0].to_owned()];
        let mut values = Vec::new();
        for ((val, &format), piece) in self.exprs(args)?.iter().zip(formats).zip(&pieces[1..]) {
            let mut scalars = Vec::new();
            spell(&mut self.ir, val, &mut texts, &mut scalars);
            values.extend(scalars.into_iter().map(|scalar| (scalar, format)));
            append(&mut texts, piece);
        }
        self.ir.push(Stmt::Print {
            pieces: texts,
            values,
        });
        Ok(Val::UNIT)
    }
}

fn append(texts: &mut [String], text: &str) {
    if let Some(last) = texts.last_mut() {
        last.push_str(text);
    }
}

/// Lays out a value as `Debug` would, leaving a gap for each scalar.
fn spell(ir: &mut Builder, val: &Val, texts: &mut Vec<String>, values: &mut Vec<Value>) {
    let (open, close, parts): (_, _, Vec<(&str, Val)>) = match val {
        &Val::Item(scalar) if !ir.ty(scalar).is_line() => {
            values.push(scalar);
            return texts.push(String::new());
        }
        &Val::Item(line) => (
            "[",
            "]",
            ir.split(line)
                .into_iter()
                .map(|lane| ("", Val::Item(lane)))
                .collect(),
        ),
        Val::Struct(fields) => ("{ ", " }", fields.clone()),
        Val::Array(items) => (
            "[",
            "]",
            items.iter().map(|item| ("", item.clone())).collect(),
        ),
        _ => (
            "(",
            ")",
            val.parts()
                .into_iter()
                .map(|part| ("", part.clone()))
                .collect(),
        ),
    };
    append(texts, open);
    for (place, (name, part)) in parts.iter().enumerate() {
        append(texts, if place == 0 { "" } else { ", " });
        if !name.is_empty() {
            append(texts, &format!("{name}: "));
        }
        spell(ir, part, texts, values);
    }
    append(texts, close);
}
