"""The compiled solver and the scikit-learn one, behind one interface."""
