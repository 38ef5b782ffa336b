"""Text, lists and images, with and without a model that embeds them."""

import pickle
import re

import numpy as np
import pandas as pd
import polars as pl
import pytest

import mmdkit

PETS = ["dog", "cat", "puppy", "kitten", "rabbit", "hamster", "parrot", "pony"]
TOOLS = ["saw", "drill", "hammer", "wrench", "chisel", "spanner", "shovel", "rake"]


def reviews(rng, things, rows=60):
    moods = ["liked", "wanted", "found", "saw", "bought", "missed"]
    days = ["today", "yesterday", "last week", "on Monday", "at noon", "in May"]
    texts = [
        f"We {rng.choice(moods)} the {rng.choice(things)} there {rng.choice(days)}"
        for _ in range(rows)
    ]
    return pd.DataFrame({"review": texts, "x": rng.normal(size=rows)})


def pictures(rng, shade, count=30):
    blocks = rng.integers(0, shade, (count, 4, 4, 3), np.uint8)
    return blocks.repeat(8, axis=1).repeat(8, axis=2)


@pytest.fixture
def tables():
    rng = np.random.default_rng(0)
    return reviews(rng, PETS), reviews(rng, TOOLS)


def test_a_function_gets_each_text_once_and_its_vectors_are_tested():
    rng, seen = np.random.default_rng(0), []
    x, y = ({"review": [f"a b {k}" for k in rng.permutation(200) * 2 + side]} for side in (0, 1))

    def parity(texts):
        seen.extend(texts)
        return [[int(text[-1]) % 2, 0.5] for text in texts]

    assert not mmdkit.test(x, y, alpha=0.001).reject
    assert mmdkit.test(x, y, alpha=0.001, embed={"review": parity}).features[0].drifted
    assert sorted(seen) == sorted(x["review"] + y["review"])


@pytest.mark.parametrize(
    ("embed", "error", "message"),
    [
        ("all-MiniLM-L6-v2", TypeError, "a function or a model with encode"),
        (lambda texts: None, TypeError, "a row of numbers for each input"),
        (lambda texts: np.zeros((3, 2)), ValueError, r"gave 3 vector\(s\)"),
        (lambda texts: np.full((len(texts), 2), np.nan), ValueError, "NaN"),
        (lambda texts: 1 / 0, ZeroDivisionError, "zero"),
        ({"title": len}, ValueError, "title"),
    ],
)
def test_a_bad_model_is_explained(tables, embed, error, message):
    with pytest.raises(error, match=message):
        mmdkit.test(*tables, embed=embed)


def test_a_model_with_nothing_to_embed_is_an_error(samples):
    with pytest.raises(ValueError, match="no images and no column of text"):
        mmdkit.test(*samples, embed=len)


def test_no_text_reaches_the_pickle(tables):
    result = mmdkit.test(*tables)
    stored = pickle.dumps(result)
    assert result.features[0].name == "review"
    assert not any(text.encode() in stored for table in tables for text in table["review"])


def test_lists_of_any_length_give_one_result_from_every_library():
    rng = np.random.default_rng(0)
    lists = [
        [sorted(rng.choice(PETS, rng.integers(most), replace=False).tolist()) for _ in range(80)]
        for most in (3, 6)
    ]
    results = [
        mmdkit.test(*(make(cells) for cells in lists))
        for make in (
            lambda cells: pl.DataFrame({"tags": cells}),
            lambda cells: pd.DataFrame({"tags": cells}),
            lambda cells: pd.DataFrame({"tags": [set(cell) for cell in cells]}),
        )
    ]
    assert results[0].features[0].effect.startswith("longer")
    assert all(tuple(result) == tuple(results[0]) for result in results)


def test_images_are_one_column_with_the_channels_first_or_last():
    rng = np.random.default_rng(0)
    x, y = pictures(rng, 250), pictures(rng, 150)
    last, first = mmdkit.test(x, y), mmdkit.test(x.transpose(0, 3, 1, 2), y.transpose(0, 3, 1, 2))
    assert [feature.name for feature in last.features] == ["image"]
    assert "darker" in last.features[0].effect
    assert tuple(first) == tuple(last)


def test_a_sentence_model(tables):
    library = pytest.importorskip("sentence_transformers")
    model = library.SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2")
    first = mmdkit.test(*tables, embed=model).features[0]
    assert (first.name, first.drifted) == ("review", True)
    assert "along one direction" in first.effect
    again = reviews(np.random.default_rng(1), PETS)
    assert not mmdkit.test(tables[0], again, embed=model, alpha=0.001).reject


def test_the_models_of_the_manual(root, tmp_path, monkeypatch):
    *_, image = (
        pytest.importorskip(name) for name in ("sentence_transformers", "timm", "PIL.Image")
    )
    monkeypatch.chdir(tmp_path)
    rng, names = np.random.default_rng(0), {}
    for month, shade in [("may", 250), ("june", 120)]:
        (tmp_path / "photos" / month).mkdir(parents=True)
        for k, pixels in enumerate(pictures(rng, shade, 15)):
            image.fromarray(pixels).save(f"photos/{month}/{k}.png")
    page = (root / "docs/columns.md").read_text("utf-8")
    for block in re.findall(r"```python\n(.*?)```", page, re.S):
        exec(block, names)
    assert names["result"].reject
    assert names["result"].statistic != mmdkit.test("photos/may", "photos/june").statistic
