// All of lindep::lindep. The headers need C++17.
#pragma once

#include "lindep/fit.hpp"
#include "lindep/model.hpp"
#include "lindep/stages.hpp"
