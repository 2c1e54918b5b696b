/* LINDEP_API marks what the shared runtime exports. Everything else in it is hidden. */
#ifndef LINDEP_EXPORT_H
#define LINDEP_EXPORT_H

#ifndef LINDEP_BUILDING_SHARED
#define LINDEP_API
#elif defined(_WIN32)
#define LINDEP_API __declspec(dllexport)
#else
#define LINDEP_API __attribute__((visibility("default")))
#endif

#endif
