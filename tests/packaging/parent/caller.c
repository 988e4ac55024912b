#include <sundew/check.h>

int main(int argc, char **argv)
{
    struct sundew_result result = sundew_check_unit(argv[argc - 1], NULL, NULL);
    int status = result.verdict != SUNDEW_CLEAN;
    sundew_result_free(&result);
    return status;
}
