import com.sun.net.httpserver.HttpServer;
import java.io.ByteArrayOutputStream;
import java.net.InetSocketAddress;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import org.apache.jena.query.DatasetFactory;
import org.apache.jena.query.QueryExecutionFactory;
import org.apache.jena.query.ResultSetFormatter;
import org.apache.jena.riot.RDFDataMgr;

/** Serves RDF files with Jena ARQ on loopback, since Debian has no Fuseki. Arguments: PORT FILE... */
public class ArqEndpoint {
    public static void main(String[] arguments) throws Exception {
        var dataset = DatasetFactory.createTxnMem();
        for (int i = 1; i < arguments.length; i++) {
            String file = arguments[i];
            dataset.executeWrite(() -> RDFDataMgr.read(dataset, file));
        }
        var server = HttpServer.create(new InetSocketAddress("127.0.0.1", Integer.parseInt(arguments[0])), 0);
        server.createContext("/sparql", exchange -> {
            String form = new String(exchange.getRequestBody().readAllBytes(), StandardCharsets.US_ASCII);
            String query = URLDecoder.decode(form.substring("query=".length()), StandardCharsets.UTF_8);
            var body = new ByteArrayOutputStream();
            dataset.executeRead(() -> {
                try (var execution = QueryExecutionFactory.create(query, dataset)) {
                    ResultSetFormatter.outputAsJSON(body, execution.execSelect());
                }
            });
            exchange.sendResponseHeaders(200, body.size());
            body.writeTo(exchange.getResponseBody());
            exchange.close();
        });
        server.start();
    }
}
