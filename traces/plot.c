#include "traces/plot.h"

#include <inttypes.h>

/* Two panels side by side, since the two counts differ in scale. */
enum {
    PANEL = 480,
    HEIGHT = 250,
    LEFT = 64,
    TOP = 30,
    WIDE = PANEL - LEFT - 30,
    HIGH = HEIGHT - TOP - 44,
    TICKS = 4
};

/* The least round number at or above `value` that divides into whole ticks. */
static double round_up(double value, double least)
{
    static const double steps[] = {1, 2, 2.5, 5};
    for (size_t i = 0;; i++) {
        if (least * steps[i % SD_COUNT(steps)] * TICKS >= value)
            return least * steps[i % SD_COUNT(steps)] * TICKS;
        least *= i % SD_COUNT(steps) == SD_COUNT(steps) - 1 ? 10 : 1;
    }
}

static void add_panel(struct sd_text *text, const struct sd_fuzzing *fuzzing, bool of_paths)
{
    uint64_t last = of_paths ? fuzzing->now.paths : fuzzing->now.branches;
    double most = round_up((double)last, 10);
    double longest = round_up(fuzzing->now.seconds, 0.01);
    sd_text_add(
        text,
        "<g transform=\"translate(%d %d)\">\n<text y=\"-14\" font-weight=\"bold\">%s: %" PRIu64
        "</text>\n",
        LEFT + of_paths * PANEL, TOP, of_paths ? "PM paths" : "Basic blocks", last);
    for (int tick = 0; tick <= TICKS; tick++) {
        int y = HIGH - tick * HIGH / TICKS;
        sd_text_add(
            text,
            "<path d=\"M0 %dh%d\" class=\"grid\"/><text x=\"-6\" y=\"%d\" text-anchor=\"end\">%.0f</text>"
            "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">%g</text>\n",
            y, WIDE, y + 4, most * tick / TICKS, tick * WIDE / TICKS, HIGH + 18,
            longest * tick / TICKS);
    }
    sd_text_add(text,
                "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">seconds</text>\n"
                "<polyline fill=\"none\" stroke-width=\"2\" points=\"",
                WIDE / 2, HIGH + 36);
    SD_EACH(sample, fuzzing->samples)
        sd_text_add(text, "%.1f,%.1f ", WIDE * sample->seconds / longest,
                    HIGH - HIGH * (double)(of_paths ? sample->paths : sample->branches) / most);
    sd_text_add(text, "\"/>\n</g>\n");
}

void sd_plot_write(struct sd_text *text, const struct sd_fuzzing *fuzzing)
{
    sd_text_add(
        text,
        "<svg id=\"coverage-plot\" role=\"img\" aria-label=\"Coverage over time\" width=\"%d\" viewBox=\"0 0 %d %d\" font-size=\"13\">\n",
        2 * PANEL, 2 * PANEL, HEIGHT);
    add_panel(text, fuzzing, false);
    add_panel(text, fuzzing, true);
    sd_text_add(text, "</svg>\n");
}
