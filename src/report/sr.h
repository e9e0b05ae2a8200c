/* The Structured Report, after TID 1500. */
#pragma once

#include "edition.h"

DicomFile *sr_build(const Edition *edition);
