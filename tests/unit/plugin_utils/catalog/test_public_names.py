"""The generated tables, against facts from the packages' own release notes."""

import pytest

from plugins.plugin_utils.base.versions import parts, shortened


@pytest.mark.parametrize(
    ("name", "first", "last"),
    [
        ("tensorflow.contrib.slim.conv2d", "1.1", "1.15"),
        ("tensorflow.Session", "1.1", "1.15"),
        ("tensorflow.estimator.Estimator", "1.1", "2.15"),
        ("tensorflow.keras.layers.experimental.preprocessing", "2.1", "2.15"),
        ("tensorflow.keras.layers.MultiHeadAttention", "2.4", None),
        ("keras.ops", "2.16", None),
        ("tensorflow.constant", "1.1", None),
    ],
)
def test_the_series_that_have_a_name(name, first, last, catalog):
    table = catalog.public_names
    having = table.listed(table.eras_with(name))
    assert (having[0].series, having[-1].series) == (first, last or table.eras[-1].series)


@pytest.mark.parametrize(
    ("name", "bound"),
    [
        ("numpy.float", "numpy<1.24"),
        ("scipy.misc.imsave", "scipy<1.3"),
        ("PIL.Image.ANTIALIAS", "pillow<9.6"),
        ("numpy.ones", ""),
    ],
)
def test_the_bound_that_keeps_a_name(name, bound, catalog):
    assert catalog.public_names.bound_for(name) == bound


def test_every_series_has_its_names(catalog):
    series = sorted({shortened(release, 2) for release in catalog.releases}, key=parts)
    assert [era.series for era in catalog.public_names.eras] == series


@pytest.mark.parametrize(
    ("name", "package"),
    [
        ("cv2.imread", "opencv-python-headless"),
        ("sklearn", "scikit-learn"),
        ("google.protobuf", "protobuf"),
        ("utils", None),
    ],
)
def test_the_distribution_of_a_module(name, package, catalog):
    assert catalog.modules.distribution_of(name) == package
