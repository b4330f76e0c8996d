#include <dialgym/portable.hpp>

#include "neural_tracker.hpp"

using dialgym::neural_tracker::NeuralTracker;

DIALGYM_EXPORT(dialgym::portable(dialgym::encoder<NeuralTracker>(NeuralTracker::about())))
