import pytest
from scipy.stats import nbinom

from emberwatch_models.spikes.windows import tail_surprise


@pytest.mark.parametrize("mean", [0.001, 0.5, 20, 3000])
@pytest.mark.parametrize("swing", [0.002, 0.2, 3])
@pytest.mark.parametrize("deviations", [4, 12])
def test_surprise_is_just_under_that_of_the_exact_tail(mean, swing, deviations):
    excess = 0.1 * mean + swing * mean**2
    posts = round(mean + deviations * (mean + excess) ** 0.5) + 4
    exact = -nbinom.logsf(posts - 1, mean**2 / excess, mean / (mean + excess))
    assert exact - 0.3 < tail_surprise.py_func(posts, mean, excess) <= exact + 1e-6
