//! Exports that a runtime or a framework finds by their name or by their file's.

use super::scan::Export;

const IN_ANY_LANGUAGE: &[&str] = &[
    "main",
    "String",
    "Error",
    "ServeHTTP",
    "MarshalJSON",
    "UnmarshalJSON",
    "GET",
    "POST",
    "PUT",
    "PATCH",
    "DELETE",
    "metadata",
    "handler",
    "Migration",
];
/// Methods of the standard library's interfaces.
const IN_GO: &[&str] = &["Unwrap", "Less", "Swap", "MarshalText", "UnmarshalText", "MarshalYAML", "UnmarshalYAML"];
const IN_JAVA: &[&str] = &["toString", "equals", "hashCode", "compareTo"];
const IN_ROUTE_FILES: &[&str] = &[
    "HEAD",
    "OPTIONS",
    "ErrorBoundary",
    "action",
    "actions",
    "config",
    "dynamic",
    "generateMetadata",
    "generateStaticParams",
    "getServerSideProps",
    "getStaticPaths",
    "getStaticProps",
    "links",
    "load",
    "loader",
    "meta",
    "middleware",
    "prerender",
    "revalidate",
    "runtime",
    "viewport",
];

const ROUTE_DIRECTORIES: &[&str] = &["pages", "routes", "api", "layouts"];
/// Files that a router loads from below `app`.
const APP_FILES: &[&str] = &[
    "page",
    "layout",
    "_layout",
    "route",
    "root",
    "loading",
    "error",
    "global-error",
    "not-found",
    "template",
    "default",
    "sitemap",
    "robots",
    "manifest",
];

pub fn is_called_from_outside(path: &str, export: &Export) -> bool {
    let name = export.name.as_str();
    let is_known_in_this_file = match path.rsplit('.').next() {
        Some("go") => IN_GO.contains(&name),
        Some("java") => IN_JAVA.contains(&name),
        Some("py" | "rs") => false,
        _ => is_route_or_config(path) && (export.alias.is_some() || IN_ROUTE_FILES.contains(&name)),
    };
    is_known_in_this_file || IN_ANY_LANGUAGE.contains(&name)
}

fn is_route_or_config(path: &str) -> bool {
    let (directories, file) = path.rsplit_once('/').unwrap_or(("", path));
    let stem = file.split('.').next().unwrap_or(file);
    let is_below = |names: &[&str]| directories.split('/').any(|directory| names.contains(&directory));
    is_below(ROUTE_DIRECTORIES)
        || is_below(&["app"]) && APP_FILES.contains(&stem)
        || matches!(stem, "middleware" | "gulpfile")
        || file.contains(".stories.")
        || is_config(path)
}

/// Whether a script holds a tool's settings, as `vite.config.ts` and `.eslintrc.js` do.
pub fn is_config(path: &str) -> bool {
    let is_hidden = |segment: &str| segment.starts_with('.') && !matches!(segment, "." | "..");
    path.contains(".config.") || path.contains(".conf.") || path.split('/').any(is_hidden)
}
