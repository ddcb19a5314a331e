//! Finds passwords that only their place marks: in a client's arguments, and in addresses that are no URLs.

use super::fields::{is_given, quoted, range_in};
use std::ops::Range;

/// The most that is looked at of one argument, which keeps the scan linear.
const LONGEST_ARGUMENT: usize = 512;

pub fn find(text: &str) -> Vec<Range<usize>> {
    let mut found = vec![];
    for line in text.lines() {
        let mut client = "";
        for word in line.split_ascii_whitespace() {
            let name = word.rsplit(['/', '"', '\'', '`', '(']).next().unwrap_or(word);
            if is_client(name) {
                client = name;
            } else if matches!(word, "|" | "&&" | "||" | ";") {
                client = "";
            }
            let start = range_in(line, word).start;
            let rest = &line[start..line.floor_char_boundary(start + LONGEST_ARGUMENT)];
            let option = option_password(client, word, rest);
            // What follows is the command that it runs.
            if option.is_some() && client == "sshpass" {
                client = "";
            }
            let passwords = [option, go_password(word), oracle_password(word)].into_iter().flatten();
            found.extend(passwords.filter(|password| is_given(password)).map(|password| range_in(text, password)));
        }
    }
    found
}

fn is_client(name: &str) -> bool {
    matches!(name, "curl" | "sshpass" | "redis-cli") || name.starts_with("mysql") || name.starts_with("mariadb")
}

/// `rest` starts with `word`.
fn option_password<'a>(client: &str, word: &str, rest: &'a str) -> Option<&'a str> {
    let argument = |flag: &str| {
        let value = rest.strip_prefix(flag)?.trim_start_matches([' ', '=']);
        quoted(value).or(value.split([' ', '"', '\'', '`']).next())
    };
    match client {
        "" => None,
        "curl" => {
            let ends_in_user = word.starts_with('-') && !word.starts_with("--") && word.ends_with('u');
            let login = ["--user ", "--user=", "--proxy-user ", "-u", "-U"].into_iter().find_map(argument);
            Some(login.or_else(|| argument(word).filter(|_| ends_in_user))?.split_once(':')?.1)
        }
        "sshpass" => argument("-p"),
        "redis-cli" => argument("-a "),
        // By itself, MySQL's `-p` asks for the password, and a database's name follows.
        _ => argument("-p").filter(|_| word != "-p"),
    }
}

/// `user:password@tcp(host)/name`
fn go_password(word: &str) -> Option<&str> {
    let (login, _) = word.split_once("@tcp(").or(word.split_once("@unix("))?;
    Some(login.rsplit(['"', '\'']).next()?.rsplit("://").next()?.split_once(':')?.1)
}

/// `jdbc:oracle:thin:user/password@host`
fn oracle_password(word: &str) -> Option<&str> {
    let (login, _) = word.split_once("jdbc:oracle:")?.1.rsplit_once('@')?;
    Some(login.split_once('/')?.1)
}
