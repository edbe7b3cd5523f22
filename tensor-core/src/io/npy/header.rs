//! The text of a `.npy` header: a Python dictionary of a type, an order and a shape.

/// NumPy's own limit.
pub(super) const LARGEST_RANK: usize = 64;

/// The error says what is wrong with the header.
type Result<T> = std::result::Result<T, String>;

pub(super) struct Header {
    /// NumPy's spelling of the element type, such as `<f4`.
    pub descr: String,
    pub is_fortran_order: bool,
    pub shape: Vec<usize>,
}

impl Header {
    pub fn parse(text: &str) -> Result<Self> {
        let mut text = Cursor(text);
        let mut descr = None;
        let mut is_fortran_order = None;
        let mut shape = None;
        text.expect("{")?;
        text.items_until("}", |text| {
            let key = text.string()?;
            text.expect(":")?;
            let is_repeated = match key {
                "descr" => descr.replace(text.descr()?).is_some(),
                "fortran_order" => is_fortran_order.replace(text.boolean()?).is_some(),
                "shape" => shape.replace(text.shape()?).is_some(),
                _ => return Err(malformed(&format!("it has the unknown key `{key}`"))),
            };
            if is_repeated {
                Err(malformed(&format!("it has `{key}` twice")))
            } else {
                Ok(())
            }
        })?;
        if !text.0.trim_ascii().is_empty() {
            return Err(text.expected("nothing after the dictionary"));
        }
        let missing = |key| malformed(&format!("it has no `{key}`"));
        Ok(Self {
            descr: descr.ok_or_else(|| missing("descr"))?.to_owned(),
            is_fortran_order: is_fortran_order.ok_or_else(|| missing("fortran_order"))?,
            shape: shape.ok_or_else(|| missing("shape"))?,
        })
    }
}

fn malformed(cause: &str) -> String {
    format!("its header is malformed: {cause}")
}

/// The text that is left to read.
struct Cursor<'a>(&'a str);

impl<'a> Cursor<'a> {
    /// Passes over `token`, if it comes next.
    fn take(&mut self, token: &str) -> bool {
        self.0
            .trim_ascii_start()
            .strip_prefix(token)
            .map(|rest| self.0 = rest)
            .is_some()
    }

    fn expect(&mut self, token: &str) -> Result<()> {
        if self.take(token) {
            Ok(())
        } else {
            Err(self.expected(&format!("`{token}`")))
        }
    }

    fn expected(&self, what: &str) -> String {
        malformed(&match self.0.trim_ascii() {
            "" => format!("expected {what}, but it ends"),
            rest => format!("expected {what}, but found `{rest:.16}`"),
        })
    }

    /// Reads items with commas between them. The last may have one too.
    fn items_until(
        &mut self,
        closer: &str,
        mut item: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        while !self.take(closer) {
            item(self)?;
            if !self.take(",") {
                return self.expect(closer);
            }
        }
        Ok(())
    }

    /// No key and no type of numbers has an escape in it.
    fn string(&mut self) -> Result<&'a str> {
        let text = self.0.trim_ascii_start();
        let quoted = ['\'', '"']
            .into_iter()
            .find_map(|quote| text.strip_prefix(quote)?.split_once(quote));
        let (string, rest) = quoted.ok_or_else(|| self.expected("a string"))?;
        self.0 = rest;
        Ok(string)
    }

    fn boolean(&mut self) -> Result<bool> {
        let found = [("True", true), ("False", false)]
            .into_iter()
            .find(|(word, _)| self.take(word));
        found
            .map(|(_, value)| value)
            .ok_or_else(|| self.expected("`True` or `False`"))
    }

    /// A string, or the text of a list, which describes records. Those can nest without end and are
    /// not supported, so only the list's end is looked for.
    fn descr(&mut self) -> Result<&'a str> {
        let text = self.0.trim_ascii_start();
        if !text.starts_with('[') {
            return self.string();
        }
        let mut depth = 0usize;
        let mut quote = None;
        let mut characters = text.char_indices();
        while let Some((place, character)) = characters.next() {
            match (quote, character) {
                (Some(_), '\\') => _ = characters.next(),
                (Some(open), _) if open == character => quote = None,
                (None, '\'' | '"') => quote = Some(character),
                (None, '[') => depth += 1,
                (None, ']') if depth > 1 => depth -= 1,
                (None, ']') => {
                    self.0 = &text[place + 1..];
                    return Ok(&text[..=place]);
                }
                _ => {}
            }
        }
        Err(malformed("a list of fields has no end"))
    }

    fn shape(&mut self) -> Result<Vec<usize>> {
        let mut shape = Vec::new();
        self.expect("(")?;
        self.items_until(")", |text| {
            shape.push(text.extent()?);
            if shape.len() > LARGEST_RANK {
                Err(malformed(&format!("it has over {LARGEST_RANK} axes")))
            } else {
                Ok(())
            }
        })?;
        Ok(shape)
    }

    fn extent(&mut self) -> Result<usize> {
        let text = self.0.trim_ascii_start();
        let (digits, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
        if digits.is_empty() {
            return Err(self.expected("an extent"));
        }
        // Python 2 wrote long integers as `3L`.
        self.0 = rest.strip_prefix('L').unwrap_or(rest);
        digits
            .parse()
            .map_err(|_| malformed("an extent is too large"))
    }
}
