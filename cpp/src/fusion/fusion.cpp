#include "fusion/fusion.hpp"

#include "sources/kernel/pool.hpp"

namespace lindep {

Index Fusion::n_inputs() const { return pool ? pool->n_inputs : sources.front()->n_inputs(); }

}  // namespace lindep
