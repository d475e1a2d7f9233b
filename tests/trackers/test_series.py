import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from antiphon.trackers.describe.metrics import describe_series
from antiphon.trackers.series import Series

pytestmark = pytest.mark.once


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.floats(), min_size=1, max_size=80), st.integers(5, 30))
def test_a_sample_is_real_points_with_the_ends_the_extremes_and_a_gap(values, limit):
    series = Series.of(range(len(values)), values)
    sample = series.sampled(limit)
    steps, finite = sample.steps.tolist(), set(filter(math.isfinite, values))
    assert len(sample) <= limit
    assert steps == sorted(set(steps))
    assert (steps[0], steps[-1]) == (0, len(values) - 1)
    np.testing.assert_array_equal(sample.values, [values[step] for step in steps])
    assert not finite or {min(finite), max(finite)} <= set(sample.values.tolist())
    assert (None in sample.values_with_gaps()) == (None in series.values_with_gaps())
    assert len(describe_series(series, limit)) < 500 + 16 * limit


def test_one_step_in_a_million_survives_though_it_is_not_the_highest():
    values = np.linspace(10, 0, 1_000_000)
    values[700_001], values[900_001] = 4, math.nan
    series = Series.of(np.arange(len(values)), values)
    assert {700_001, 900_001} <= set(series.sampled(2000).steps.tolist())
    text = describe_series(series, 20)
    assert "sharpest rise from 3 at step 700000 to 4 at step 700001" in text
    assert "1 NaN or infinite, from step 900001 to step 900001" in text
