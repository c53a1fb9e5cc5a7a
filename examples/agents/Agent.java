// Q-learning through reset and step, then graded by the server. Run: java Agent.java [LAYOUT]

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.Arrays;
import java.util.Locale;
import java.util.Random;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

public class Agent {
    static final String URL = setting("GRIDLAB_URL", "http://127.0.0.1:8000").replaceAll("/$", "");
    static final String TOKEN = setting("GRIDLAB_TOKEN", "");
    static final int EPISODES = 60;
    static final double ALPHA = 0.5, GAMMA = 0.95, EPSILON = 0.1;
    // By default Java asks to upgrade to HTTP/2, which the server does not speak.
    static final HttpClient HTTP = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    public static void main(String[] args) throws Exception {
        String layout = args.length > 0 ? args[0] : "trap-4x3";
        String session = call("/sessions", "{\"layout\": \"" + layout + "\", \"name\": \"Agent.java\"}");
        String path = "/sessions/" + field(session, "id");
        int actions = Integer.parseInt(field(session, "action_space", "n"));
        double[][] q = new double[Integer.parseInt(field(session, "observation_space", "n"))][actions];
        Random random = new Random(0);

        for (int episode = 0; episode < EPISODES; episode++) {
            String start = call(path + "/reset", "{\"seed\": " + episode + "}");
            int state = Integer.parseInt(field(start, "observation"));
            for (boolean ended = false; !ended; ) {
                double[] row = q[state];
                boolean explore = random.nextDouble() < EPSILON;
                int[] choices = IntStream.range(0, actions).filter(a -> explore || row[a] == max(row)).toArray();
                int action = choices[random.nextInt(choices.length)];
                String step = call(path + "/step", "{\"action\": " + action + "}");
                state = Integer.parseInt(field(step, "observation"));
                boolean terminated = field(step, "terminated").equals("true");
                // After termination there is no future value. After truncation there still is.
                double future = terminated ? 0 : max(q[state]);
                row[action] += ALPHA * (Double.parseDouble(field(step, "reward")) + GAMMA * future - row[action]);
                ended = terminated || field(step, "truncated").equals("true");
            }
            if ((episode + 1) % 10 == 0) { // The server grades each snapshot, and the page replays them.
                call(path + "/snapshots", "{\"q\": " + Arrays.deepToString(q) + ", \"gamma\": " + GAMMA + "}");
            }
        }

        String report = call(path + "/policy", null);
        for (String name : new String[] {"value", "gap"}) {
            System.out.printf(Locale.ROOT, "%s %.6f%n", name, Double.parseDouble(field(report, "evaluation", name)));
        }
        var findings = Pattern.compile("\"message\":\"([^\"]*)").matcher(call(path + "/diagnosis", null));
        findings.results().forEach(finding -> System.out.println(finding.group(1)));
    }

    // POST the body or, without one, GET.
    static String call(String path, String body) throws Exception {
        var request = HttpRequest.newBuilder(URI.create(URL + "/v1" + path));
        if (!TOKEN.isEmpty()) request.header("Authorization", "Bearer " + TOKEN);
        if (body != null) request.POST(HttpRequest.BodyPublishers.ofString(body));
        var response = HTTP.send(request.build(), HttpResponse.BodyHandlers.ofString());
        if (response.statusCode() >= 400) throw new IllegalStateException(response.body());
        return response.body();
    }

    // Java has no JSON parser of its own. This finds a number, flag or id by the names that lead to it.
    static String field(String json, String... names) {
        var match = Pattern.compile("\"" + String.join("\":.*?\"", names) + "\":\"?([^\",}]*)").matcher(json);
        return match.results().findFirst().orElseThrow().group(1);
    }

    static double max(double[] values) {
        return Arrays.stream(values).max().orElseThrow();
    }

    static String setting(String name, String otherwise) {
        String value = System.getenv(name);
        return value == null || value.isEmpty() ? otherwise : value;
    }
}
