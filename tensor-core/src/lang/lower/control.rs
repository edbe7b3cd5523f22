//! Branches, matches, and the blocks that can be left early.

use super::{Flow, Lowering, Place, Stop, Val};
use crate::ir::{BinaryOp, Block, Stmt, Type, Value};
use crate::lang::syntax::{Arm, Expr, LabelId};

/// The most arms of a `match` that become one nest of branches, since shaders can't nest deeply.
const MOST_NESTED_ARMS: usize = 16;

/// Somewhere that `break`, `continue` or `return` can go.
pub struct Exit {
    id: LabelId,
    is_continue: bool,
    jump: Stmt,
    /// For a scope, how many blocks are open at its top level.
    depth: Option<usize>,
    pub result: Place,
    pub taken: bool,
    /// The value of a jump that was sure to be the first, and so needed no statement.
    direct: Option<Val>,
}

impl Exit {
    pub fn new(id: LabelId, is_continue: bool, jump: Stmt) -> Self {
        Self {
            id,
            is_continue,
            jump,
            depth: None,
            result: Place::deferred("result"),
            taken: false,
            direct: None,
        }
    }
}

/// Separates a jump, which only ends a block, from a failure.
pub fn landed<T>(flow: Flow<T>) -> Flow<Option<T>> {
    match flow {
        Ok(val) => Ok(Some(val)),
        Err(Stop::Jumped) => Ok(None),
        Err(failure) => Err(failure),
    }
}

impl Lowering {
    pub fn condition(&mut self, expr: &Expr) -> Flow<Value> {
        let val = self.expr(expr)?;
        self.scalar(&val)
    }

    pub fn branch(
        &mut self,
        condition: Value,
        then: impl FnOnce(&mut Self) -> Flow,
        otherwise: impl FnOnce(&mut Self) -> Flow,
    ) -> Flow {
        if let Some(bits) = self.ir.program.constant(condition) {
            return if bits == 0 {
                otherwise(self)
            } else {
                then(self)
            };
        }
        let result = Place::deferred("chosen");
        let then = self.arm(&result, then)?;
        let otherwise = self.arm(&result, otherwise)?;
        self.ir.push(Stmt::If {
            condition,
            then,
            otherwise,
        });
        self.read(&result)
    }

    fn arm(&mut self, result: &Place, lower: impl FnOnce(&mut Self) -> Flow) -> Flow<Block> {
        self.ir.open();
        if let Some(val) = landed(lower(self))? {
            self.write(result, &val)?;
        }
        Ok(self.ir.close())
    }

    pub fn short_circuit(&mut self, op: BinaryOp, left: &Expr, right: &Expr) -> Flow {
        let left = self.condition(left)?;
        self.continue_with(op, left, right).map(Val::Item)
    }

    /// `left && right` or `left || right`, as one value that range analysis can take apart.
    fn continue_with(&mut self, op: BinaryOp, left: Value, right: &Expr) -> Flow<Value> {
        let needs_right = if op == BinaryOp::And {
            left
        } else {
            self.ir.not(left)
        };
        match self.ir.program.constant(needs_right) {
            Some(0) => return Ok(left),
            Some(_) => return self.condition(right),
            None => {}
        }
        self.ir.open();
        let value = landed(self.condition(right))?;
        let is_harmless = |stmt: &Stmt| matches!(stmt, Stmt::Let(_) | Stmt::Get { .. });
        let right = match value {
            Some(value) if self.ir.statements().iter().all(is_harmless) => {
                self.ir.close_inline();
                value
            }
            _ => {
                let variable = self.ir.variable("right", Type::BOOL, &[]);
                value
                    .into_iter()
                    .for_each(|value| self.ir.set(variable, value));
                let then = self.ir.close();
                let no = self.ir.bool(false);
                let otherwise = self.ir.block(|ir| ir.set(variable, no));
                self.ir.push(Stmt::If {
                    condition: needs_right,
                    then,
                    otherwise,
                });
                self.ir.get(variable)
            }
        };
        Ok(self.ir.binary(op, left, right))
    }

    pub fn arms(&mut self, subject: &Place, arms: &[Arm]) -> Flow {
        let [arm, rest @ ..] = arms else {
            return Err(Stop::Jumped);
        };
        if rest.is_empty() {
            // rustc has checked that the arms cover everything.
            let matches = self.bind(&arm.pattern, subject.clone(), false)?;
            if self.ir.program.constant(matches) == Some(0) {
                return Err(Stop::Jumped);
            }
            return self.expr(&arm.body);
        }
        let chosen = self.chooses(subject, arm)?;
        if rest.len() < MOST_NESTED_ARMS || self.ir.program.constant(chosen).is_some() {
            return self.branch(
                chosen,
                |this| this.expr(&arm.body),
                |this| this.arms(subject, rest),
            );
        }
        let ((group, later), result) = (arms.split_at(MOST_NESTED_ARMS), Place::deferred("chosen"));
        let has_run = self.try_arms(subject, chosen, group, &result)?;
        self.branch(
            self.scalar(&has_run)?,
            |this| this.read(&result),
            |this| this.arms(subject, later),
        )
    }

    /// Runs the first arm if `chosen`, or else any other that matches, and gives whether one ran.
    fn try_arms(&mut self, subject: &Place, chosen: Value, arms: &[Arm], result: &Place) -> Flow {
        let run = |this: &mut Self| {
            let val = this.expr(&arms[0].body)?;
            this.write(result, &val)?;
            Ok(Val::Item(this.ir.bool(true)))
        };
        self.branch(chosen, run, |this| {
            let Some(next) = arms.get(1) else {
                return Ok(Val::Item(this.ir.bool(false)));
            };
            let chosen = this.chooses(subject, next)?;
            this.try_arms(subject, chosen, &arms[1..], result)
        })
    }

    /// Binds the arm's variables, and gives whether its pattern and its guard hold.
    fn chooses(&mut self, subject: &Place, arm: &Arm) -> Flow<Value> {
        let matches = self.bind(&arm.pattern, subject.clone(), false)?;
        self.continue_with(BinaryOp::And, matches, &arm.guard)
    }

    /// A block that a jump to `id` leaves.
    pub fn scope(
        &mut self,
        id: LabelId,
        is_continue: bool,
        body: impl FnOnce(&mut Self) -> Flow,
    ) -> Flow {
        let label = self.ir.label();
        self.ir.open();
        self.frame.exits.push(Exit {
            depth: Some(self.ir.depth()),
            ..Exit::new(id, is_continue, Stmt::Break(label))
        });
        let fallen_through = landed(body(self))?;
        let Some(exit) = self.frame.exits.pop() else {
            return Err(Stop::Jumped);
        };
        let last = fallen_through.or(exit.direct);
        if !exit.taken {
            self.ir.close_inline();
            return last.ok_or(Stop::Jumped);
        }
        if let Some(val) = last {
            self.write(&exit.result, &val)?;
        }
        let body = self.ir.close();
        self.ir.push(Stmt::Scope { label, body });
        self.read(&exit.result)
    }

    pub fn jump(&mut self, id: LabelId, is_continue: bool, val: Val) -> Flow {
        let depth = self.ir.depth();
        let Some(exit) = self
            .frame
            .exits
            .iter_mut()
            .rev()
            .find(|exit| (exit.id, exit.is_continue) == (id, is_continue))
        else {
            return self.unsupported("this jump");
        };
        if exit.depth == Some(depth) {
            exit.direct = Some(val);
        } else {
            exit.taken = true;
            let result = exit.result.clone();
            let jump = exit.jump.clone();
            self.write(&result, &val)?;
            self.ir.push(jump);
        }
        Err(Stop::Jumped)
    }
}
