//! The pieces of which summary lines are made.

/// A list such as `1 failed, 2 passed`, in which every item starts with a number.
pub struct Counts<'a> {
    list: &'a str,
    separator: &'static str,
}

impl<'a> Counts<'a> {
    pub fn parse(list: &'a str, separator: &'static str) -> Option<Self> {
        list.split(separator).all(|item| count_and_label(item).is_some()).then_some(Counts { list, separator })
    }

    pub fn sum(&self, labels: &[&str]) -> u64 {
        let items = self.list.split(self.separator).filter_map(count_and_label);
        items.filter(|(_, label)| labels.contains(label)).map(|(count, _)| count).fold(0, u64::saturating_add)
    }
}

/// The numbers of `Failed: 0, Passed: 1`, if it has exactly these names in this order.
pub fn fields<const N: usize>(text: &str, names: [&str; N]) -> Option<[u64; N]> {
    let mut items = text.split(", ");
    let mut values = [0; N];
    for (value, name) in values.iter_mut().zip(names) {
        *value = number(items.next()?.strip_prefix(name)?.strip_prefix(':')?.trim_start())?;
    }
    items.next().is_none().then_some(values)
}

pub fn count_and_label(text: &str) -> Option<(u64, &str)> {
    let (count, label) = text.split_once(' ')?;
    Some((number(count)?, label))
}

pub fn number(text: &str) -> Option<u64> {
    if consists_of(text, "0123456789") { text.parse().ok() } else { None }
}

pub fn is_decimal(text: &str) -> bool {
    text.split_once('.').is_some_and(|(whole, fraction)| number(whole).is_some() && number(fraction).is_some())
}

pub fn consists_of(text: &str, alphabet: &str) -> bool {
    !text.is_empty() && text.chars().all(|letter| alphabet.contains(letter))
}

pub fn between<'a>(text: &'a str, prefix: &str, suffix: &str) -> Option<&'a str> {
    text.strip_prefix(prefix)?.strip_suffix(suffix)
}
