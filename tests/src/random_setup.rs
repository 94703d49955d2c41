//! Generators of valid target descriptions and of recipes, as TOML text.

use rand::seq::IndexedRandom;
use rand::{Rng, RngExt};

fn choose_value<T: Copy>(rng: &mut impl Rng, choices: &[T]) -> T {
    *choices.choose(rng).expect("`choices` is not empty")
}

/// Emits each of `keys` with probability 0.5, as a TOML line with a randomly chosen value.
fn generate_toml_entries(rng: &mut impl Rng, keys: &[(&str, &[&str])]) -> String {
    let generate_line = |&(key, values): &(&str, &[&str])| {
        rng.random_bool(0.5).then(|| format!("{key} = {}\n", choose_value(rng, values)))
    };
    keys.iter().filter_map(generate_line).collect()
}

/// Generates a target description that extends a built-in target.
pub fn generate_target_toml(rng: &mut impl Rng) -> String {
    let base = choose_value(rng, &["hbm-pim", "aam", "aam-strict", "hd"]);
    let channel_count = choose_value(rng, &[1, 2, 3, 5, 16]);
    let mut text = format!("extends = '{base}'\ngeometry.channels = {channel_count}\n");
    text += &generate_toml_entries(
        rng,
        &[
            ("controller", &["'plain'", "'ahead'"]),
            ("geometry.groups", &["1", "2", "4"]),
            ("geometry.banks_per_group", &["4", "8"]),
            ("geometry.banks_per_unit", &["1", "2", "4"]),
            ("geometry.columns", &["16", "32", "64", "128"]),
            ("geometry.registers", &["2", "4", "8", "16"]),
            ("timing.fence", &["1", "20"]),
            (
                "timing.gaps",
                &[
                    "[{ from = 'ACT', to = 'RD', same_bank = 30 }]",
                    "[{ from = 'PRE', to = 'ACT', same_bank = 5 }]",
                ],
            ),
            (
                "operands.add",
                &[
                    "[['grf_a', 'grf_b'], ['grf_a', 'grf_b', 'bank'], ['grf_a', 'grf_b']]",
                    "[['grf_a', 'grf_b'], ['grf_a', 'grf_b'], ['grf_a', 'grf_b', 'srf_a']]",
                ],
            ),
            (
                "operands.mac",
                &[
                    "[['grf_a', 'grf_b'], ['grf_a', 'grf_b', 'bank'], ['grf_a', 'grf_b', 'srf_m']]",
                    "[['grf_a'], ['grf_a', 'grf_b', 'bank'], ['grf_a', 'grf_b', 'bank']]",
                ],
            ),
        ],
    );
    if base != "hd" {
        let keys: [(&str, &[&str]); 3] = [
            ("geometry.crf_words", &["12", "16", "27", "64"]),
            ("geometry.scalars", &["1", "2", "5"]),
            (
                "restrictions.result_delay",
                &["{ add = 1, mac = 5 }", "{ mov = 4, fill = 4, mul = 9 }"],
            ),
        ];
        text += &generate_toml_entries(rng, &keys);
    }
    text
}

/// Generates a recipe of built-in policies. It may be infeasible for a given target.
pub fn generate_recipe_toml(rng: &mut impl Rng) -> String {
    let keys: [(&str, &[&str]); 11] = [
        ("passes", &["['fuse']", "['fuse', 'keep-in-banks']", "['fuse', 'share-mode-entry']"]),
        ("tiling.lanes", &["'wide'", "'batch'"]),
        ("tiling.slots", &["[1, 3]", "2", "[2, 4, 8]"]),
        ("tiling.unroll", &["[1, 5]", "2", "[1, 4, 8]"]),
        ("tiling.scalars", &["'host'", "'banks'", "'banks'"]),
        ("tiling.fold", &["true"]),
        ("tiling.chain", &["8", "24"]),
        ("registers.policy", &["'colouring'"]),
        ("placement.policy", &["'by-operand'", "'one-bank'"]),
        ("transactions", &["{ policy = 'strided' }", "{ policy = 'strided', stride = 3 }"]),
        ("addressing.rows", &["12", "40"]),
    ];
    "name = 'random'\n".to_owned() + &generate_toml_entries(rng, &keys)
}
