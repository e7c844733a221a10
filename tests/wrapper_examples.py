"""Uses of python-weka-wrapper3 in its own idioms, with one added line and our class names. test_weka.py runs this."""

import sys

import weka.core.jvm as jvm
from weka.classifiers import Classifier, Evaluation, FilteredClassifier, SingleClassifierEnhancer
from weka.core import serialization
from weka.core.classes import Random, from_commandline, to_commandline
from weka.core.converters import Loader
from weka.experiments import ResultMatrix, SimpleCrossValidationExperiment, Tester
from weka.filters import Filter

from pyweka_moea import start_weka

iris, folder = sys.argv[1:]
HIDER, FEW = "weka.classifiers.rules.Hider", ["-generations", "20"]

jvm.start(logging_level=50)
Classifier(classname="weka.classifiers.trees.J48", options=["-C", "0.3"])  # by now Weka has listed its classes
start_weka()

loader = Loader(classname="weka.core.converters.ArffLoader")
data = loader.load_file(iris)
data.class_is_last()

voting = Classifier(classname="weka.classifiers.rules.VotingRules", options=["-algorithm", "enora", *FEW])
again = from_commandline(to_commandline(voting), classname="weka.classifiers.Classifier")
assert again.options == voting.options and "enora" in again.options

plain = Classifier(classname=HIDER, options=FEW)
filtered = FilteredClassifier()
filtered.filter = Filter(classname="weka.filters.unsupervised.attribute.Remove", options=["-R", "first"])
filtered.classifier = plain
bagged = SingleClassifierEnhancer(
    classname="weka.classifiers.meta.Bagging", options=["-I", "3", "-W", HIDER, "--", *FEW]
)
for classifier in (plain, filtered, bagged):
    evaluation = Evaluation(data)
    evaluation.crossvalidate_model(classifier, data, 2, Random(1))
    assert evaluation.percent_correct > 85, evaluation.summary()

plain.build_classifier(data)
serialization.write(f"{folder}/hider.model", plain)
read = Classifier(jobject=serialization.read(f"{folder}/hider.model"))
assert [read.classify_instance(row) for row in data] == [plain.classify_instance(row) for row in data]

classifiers = [Classifier(classname="weka.classifiers.rules.ZeroR"), plain]
experiment = SimpleCrossValidationExperiment([iris], classifiers, runs=1, folds=3, result=f"{folder}/results.arff")
experiment.setup()
experiment.run()
tester = Tester(classname="weka.experiment.PairedCorrectedTTester")
tester.resultmatrix = ResultMatrix(classname="weka.experiment.ResultMatrixPlainText")
tester.instances = results = loader.load_file(f"{folder}/results.arff")
print(tester.header(column := results.attribute_by_name("Percent_correct").index))
print(tester.multi_resultset_full(0, column))
jvm.stop()
