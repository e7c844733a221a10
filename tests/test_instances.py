"""python-weka-wrapper3's Instances, as Weka's own loader made them, against our reading of the same file."""

import numpy as np
import pytest
from helpers import arff, rows_of

from pyweka_moea import load
from pyweka_moea.formats.wrapper import is_instances
from pyweka_moea.weka.jvm import java

pytestmark = pytest.mark.slow

EVERY_KIND = """@relation 'odd one'
@attribute dose numeric
@attribute home {own, 'with, parents', unseen}
@attribute remark string
@attribute day date "yyyy-MM-dd HH:mm"
@attribute sold {no, yes}
@data
0.12345678901234, own, 'it\\'s Aarhus', '2024-07-01 08:30', yes, {2.5}
?, 'with, parents', ?, ?, no
-3e200, ?, b, '1969-01-31 23:59', ?, {0.125}
"""


def instances_of(path, class_index=None):
    java("weka.core.Instances")  # starts the JVM
    from weka.core.converters import load_any_file

    return load_any_file(str(path), class_index=class_index)


@pytest.fixture
def in_tokyo():
    zones = java("java.util.TimeZone")
    usual = zones.getDefault()
    zones.setDefault(zones.getTimeZone("Asia/Tokyo"))
    yield
    zones.setDefault(usual)


def test_every_kind_keeps_its_values_weights_and_class(tmp_path, in_tokyo):
    (tmp_path / "t.arff").write_text(EVERY_KIND)
    instances = instances_of(tmp_path / "t.arff", "second")
    data, expected = load(instances), load(tmp_path / "t.arff")
    assert (data.name, data.attributes, rows_of(data)) == ("odd one", expected.attributes, rows_of(expected))
    assert data.weights.tolist() == [2.5, 1, 0.125]
    assert data.columns[3][0] == np.datetime64("2024-07-01T08:30", "ms").astype(float)
    assert [load(instances, name).class_attribute.name for name in (None, "sold")] == ["home", "sold"]
    assert is_instances(instances) and not is_instances(data)


def test_with_no_class_set_it_is_the_last_and_the_options_apply():
    data = load(instances_of(arff("diabetes")), missing=["0"])
    assert data.class_attribute.name == "class"
    assert rows_of(data) == rows_of(load(arff("diabetes"), missing=["0"]))


def test_a_relational_attribute_is_text(tmp_path):
    header = "@relation r\n@attribute bag relational\n@attribute a numeric\n@end bag\n@attribute c {x, y}\n@data\n"
    (tmp_path / "t.arff").write_text(header + "'1\\n2', x\n?, y\n'1\\n2', y\n")
    assert rows_of(load(instances_of(tmp_path / "t.arff"))) == rows_of(load(tmp_path / "t.arff"))
