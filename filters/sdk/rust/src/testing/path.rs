//! The notation of a field's path.

/// The names in a path such as `user.id`, `tags[0]` or `["log.level"]`.
pub(super) fn parse(path: &str) -> Result<Vec<String>, String> {
    let mut names = Vec::new();
    let mut rest = path;
    loop {
        let (name, after) = first_name(rest)
            .filter(|(name, _)| !name.is_empty())
            .ok_or_else(|| format!("cannot read the path {path:?}; write it like \"user.id\""))?;
        names.push(name);
        if after.is_empty() {
            return Ok(names);
        }
        rest = after.strip_prefix('.').unwrap_or(after);
    }
}

/// Splits the first name from a path.
fn first_name(path: &str) -> Option<(String, &str)> {
    for (open, close) in [("[\"", "\"]"), ("['", "']"), ("[", "]")] {
        if let Some(inside) = path.strip_prefix(open) {
            let (name, rest) = inside.split_once(close)?;
            return Some((name.into(), rest));
        }
    }
    let mut ends = path.match_indices(['.', '[']).map(|(at, _)| at);
    let end = ends
        .find(|&at| !path[..at].ends_with('\\'))
        .unwrap_or(path.len());
    Some((path[..end].replace("\\.", "."), &path[end..]))
}
