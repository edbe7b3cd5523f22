//! The text of a panic, with gaps for the two words that a fault carries.

use crate::element::ElementType;

#[derive(Clone, Debug)]
pub struct Message {
    start: String,
    /// The type of each word, and the text after it.
    gaps: Vec<(ElementType, String)>,
}

impl Message {
    pub fn new(text: &str) -> Self {
        Self {
            start: text.to_owned(),
            gaps: Vec::new(),
        }
    }

    pub fn push(&mut self, text: &str) {
        let last = self.gaps.last_mut();
        last.map_or(&mut self.start, |gap| &mut gap.1)
            .push_str(text);
    }

    pub fn gap(&mut self, element: ElementType) {
        self.gaps.push((element, String::new()));
    }

    pub fn filled(&self, words: [u32; 2]) -> String {
        let gaps = self.gaps.iter().zip(words);
        gaps.fold(self.start.clone(), |text, ((element, after), word)| {
            let value = match element {
                ElementType::F32 => format!("{:?}", f32::from_bits(word)),
                ElementType::I32 => word.cast_signed().to_string(),
                ElementType::Bool => (word != 0).to_string(),
                _ => word.to_string(),
            };
            text + &value + after
        })
    }
}
