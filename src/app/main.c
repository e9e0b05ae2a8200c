#include "run.h"

#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "run") == 0)
        return command_run(argc - 1, argv + 1);
    (void)fputs("usage: orbitd run PATH... --out DIR\n", stderr);
    return 2;
}
