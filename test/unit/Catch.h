// Catch2, in version 2 or 3.

#ifndef NEREID_TEST_CATCH_H
#define NEREID_TEST_CATCH_H

#if __has_include(<catch2/catch_all.hpp>)
#include <catch2/catch_all.hpp>
#else
#include <catch2/catch.hpp>
#endif

#endif // NEREID_TEST_CATCH_H
