"""A new row is read by the training file's notation, and its other cells can be kept."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from kernelsearch._data.loading import dataset_from_arrays, load_table, read_rows
from kernelsearch._data.schema import Column, Schema
from kernelsearch._errors import KernelSearchError, KernelSearchWarning

CELLS = ["1,109", "1.109", "2,5", "2.5", "1,234.5", "1.234,5", "$3", "4%", "7", "", "1e3"]


@settings(derandomize=True, deadline=None, max_examples=100)
@given(
    cells=st.lists(st.sampled_from(CELLS), min_size=2, max_size=4, unique=True),
    decimal=st.sampled_from([None, ".", ","]),
    symbol=st.sampled_from([None, "$"]),
)
@pytest.mark.usefixtures("ignore_warnings")
def test_cell_is_read_alike_alone_and_among_others(cells, decimal, symbol):
    schema = Schema((Column("n", None, decimal, symbol),))
    alone = [schema.encode(pd.DataFrame({"n": [cell]}))[0] for cell in cells]
    assert_array_equal(schema.encode(pd.DataFrame({"n": cells})), alone)


@pytest.mark.parametrize(("other", "value"), [("2,5", 1.109), ("2,500.5", 1109)])
def test_training_settles_the_comma(write, other, value):
    data = load_table(write(f'n,m,y\n"1,109",1,a\n"{other}",2,b\n'))
    schema = Schema.from_dict(json.loads(json.dumps(data.schema.to_dict())))
    assert data.X[0, 0] == read_rows(write('n,m\n"1,109",1\n'), schema, "y").X[0, 0] == value


def test_other_rows_raise_a_doubt_and_change_nothing(write):
    schema = Schema((Column("n", None, "."), Column("m")))
    with pytest.warns(KernelSearchWarning, match="'1,109' is read as a thousands mark"):
        assert read_rows(write("n;m\n1,109;1\n2,5;1\n"), schema, "y").X[0, 0] == 1109


def test_plain_schema_is_stored_as_in_format_1(write):
    stored = {
        "columns": [{"name": "n", "categories": None}, {"name": "c", "categories": ["p", "q"]}]
    }
    schema = load_table(write("n,c,y\n1.5,p,a\n2,q,b\n")).schema
    assert (schema.to_dict(), Schema.from_dict(stored)) == (stored, schema)


def test_kept_columns_are_as_typed_and_ids_are_noticed(write):
    path = write("customer_id,n,note\n007,1.50,NA\n010,2,=1+1\n")
    new = read_rows(path, Schema((Column("n"),)), "y", keep=["Customer ID", "n", "3"])
    assert new.kept == {"customer_id": ["007", "010"], "n": ["1.50", "2"], "note": ["NA", "=1+1"]}
    assert new.ids == ["customer_id"]
    with pytest.raises(KernelSearchError, match="Did you mean 'note'"):
        read_rows(path, Schema((Column("n"),)), "y", keep=["notes"])


@pytest.mark.parametrize("name", ["body  mass", " body mass ", "body\nmass", "body\xa0mass"])
def test_odd_spaces_in_a_name_match_everywhere(write, name):
    frame = pd.DataFrame({name: [1.5, 2.5, 4], "y": list("aba")})
    data = load_table(path := write(frame.to_csv(index=False)), numeric=[name])
    assert data.schema == dataset_from_arrays(frame[[name]], frame["y"])[0].schema
    for X in (data.schema.encode(frame), read_rows(path, data.schema, "y").X):
        assert_array_equal(X, np.c_[frame[name]])
