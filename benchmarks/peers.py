"""Other people's learners, set up to do their best."""

import numpy as np
from sklearn.tree import DecisionTreeClassifier


class SmoothedTree(DecisionTreeClassifier):
    """CART whose leaves are smoothed as our rules are, by two rows of the prior. Bare leaves would lose on log-loss."""

    def predict_proba(self, X, check_input=True):
        leaves, rows, shares = self.apply(X), self.tree_.weighted_n_node_samples, self.tree_.value[:, 0]
        return (shares[leaves] * rows[leaves, None] + 2 * shares[0]) / (rows[leaves, None] + 2)

    def predict(self, X, check_input=True):
        return self.classes_[np.argmax(self.predict_proba(X), axis=1)]


def cart(splits):
    return SmoothedTree(criterion="entropy", max_leaf_nodes=splits + 1)


def figs(splits):
    from imodels import FIGSClassifier

    return FIGSClassifier(max_rules=splits)
