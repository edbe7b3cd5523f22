//! Queries that stand at positions of a cache.

use tensor_core::Result;
use tensor_core::prelude::*;
use tests::{on_each_back_end, on_every_device};

use super::scene::{BARE, Scene};

const SHORT: Scene = Scene {
    batch: 1,
    keys: 256,
    heads: 9,
    groups: 3,
    head: 64,
    width: 64,
    position: Some(|_, _| 192),
    ..BARE
};

/// The first sentence leaves most splits without a key.
const LONG: Scene = Scene {
    keys: 700,
    heads: 2,
    groups: 1,
    head: 72,
    width: 72,
    position: Some(|sentence, _| [3, 699][sentence]),
    ..BARE
};

/// Enough work for the heads of a group to share their loads. Five are not a whole number of tiles.
const SHARED: Scene = Scene {
    batch: 1,
    queries: 4,
    keys: 520,
    heads: 10,
    position: Some(|_, query| [0, 70, 518, 519][query]),
    ..BARE
};

#[test]
fn one_query_sees_the_keys_up_to_its_position() {
    on_every_device(SHORT.checker::<f32, f16>());
    let wide = Scene {
        keys: 400,
        heads: 2,
        groups: 1,
        head: 128,
        width: 128,
        position: Some(|_, _| 399),
        ..SHORT
    };
    on_each_back_end(wide.checker::<f16, f16>());
}

#[test]
fn a_long_cache_is_split() {
    on_every_device(LONG.checker::<f32, bf16>());
}

#[test]
fn heads_share_the_loads_of_their_group() {
    on_each_back_end(|device| {
        SHARED.check::<f32, f16>(device)?;
        let whole = Scene {
            batch: 8,
            keys: 9,
            position: Some(|sentence, query| (sentence + query) % 9),
            ..SHARED
        };
        whole.check::<f32, f16>(device)
    });
}

#[test]
fn only_a_long_reach_takes_a_second_launch() -> Result<()> {
    assert_eq!(SHORT.launches::<f32, f16>()?, ["decode"]);
    assert_eq!(LONG.launches::<f32, f16>()?, ["decode", "merge_splits"]);
    assert_eq!(
        Scene {
            window: Some(100),
            ..LONG
        }
        .launches::<f32, f16>()?,
        ["decode"]
    );
    Ok(())
}

#[test]
fn a_chunk_of_a_prompt_starts_anywhere() {
    let chunk = Scene {
        queries: 70,
        keys: 200,
        heads: 2,
        groups: 1,
        // The second sentence's run backwards.
        position: Some(|sentence, query| [query, 170 - query][sentence]),
        spoilt: Some(130),
        ..BARE
    };
    on_every_device(chunk.checker::<f32, f16>());
}

#[test]
fn a_position_past_the_cache_is_a_fault() {
    on_each_back_end(|device| {
        let lone = Scene {
            position: Some(|_, _| 256),
            ..SHORT
        };
        let many = Scene {
            queries: 70,
            keys: 256,
            heads: 2,
            groups: 1,
            position: Some(|sentence, query| if (sentence, query) == (1, 66) { 256 } else { 0 }),
            ..BARE
        };
        for scene in [lone, many] {
            let error = scene
                .run::<f32, f16>(device)
                .and_then(|result| result.to_vec())
                .unwrap_err();
            let text = error.to_string();
            assert!(
                text.contains("`attention`") && text.contains("256"),
                "{text}"
            );
            assert!(text.contains("keep every position below"), "{text}");
        }
        Ok(())
    });
}
