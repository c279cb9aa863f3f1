/* A library that computes with OpenMP's threads, for crowded.py. */
double crunch(__attribute__((unused)) int threads) /* as a linter without OpenMP finds it */
{
    double sum = 0;
#pragma omp parallel for num_threads(threads) reduction(+ : sum)
    for (int i = 1; i < 4000000; i++)
        sum += 1.0 / i;
    return sum;
}
