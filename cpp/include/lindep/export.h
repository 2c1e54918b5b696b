/* LINDEP_API marks what the shared runtime exports. Everything else in it is hidden. */
#ifndef LINDEP_EXPORT_H
#define LINDEP_EXPORT_H

#ifdef LINDEP_BUILDING_SHARED
#define LINDEP_API __attribute__((visibility("default")))
#else
#define LINDEP_API
#endif

#endif
