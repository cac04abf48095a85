// SPDX-License-Identifier: GPL-2.0-only OR MIT
package shop;

import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpFilter;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.function.Supplier;
import org.apache.catalina.Context;
import org.apache.catalina.startup.Tomcat;
import org.apache.tomcat.util.descriptor.web.FilterDef;
import org.apache.tomcat.util.descriptor.web.FilterMap;
import stackpulse.Labels;
import stackpulse.Scope;

/** A shop in Tomcat, with a label for each endpoint. It prints its port when it is ready. */
public class ShopServer {
    static class LabelFilter extends HttpFilter {
        @Override
        protected void doFilter(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
                throws IOException, ServletException {
            try (Scope scope = Labels.of("endpoint", request.getHttpServletMapping().getPattern()).enter()) {
                chain.doFilter(request, response);
            }
        }
    }

    static void serve(Context context, String path, Supplier<Object> answer) {
        Tomcat.addServlet(context, path, new HttpServlet() {
            @Override
            protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
                response.getWriter().println(answer.get());
            }
        });
        context.addServletMappingDecoded(path, path);
    }

    public static void main(String[] arguments) throws Exception {
        Tomcat tomcat = new Tomcat();
        FilterDef filter = new FilterDef();
        FilterMap everywhere = new FilterMap();
        Basket basket = new Basket();

        tomcat.setPort(0);
        tomcat.getConnector().setProperty("address", "127.0.0.1");
        Context context = tomcat.addContext("", null);
        filter.setFilterName("labels");
        filter.setFilter(new LabelFilter());
        context.addFilterDef(filter);
        everywhere.setFilterName("labels");
        everywhere.addURLPattern("/*");
        context.addFilterMap(everywhere);
        serve(context, "/total", basket::total);
        serve(context, "/search", basket::search);
        serve(context, "/sorted", basket::sorted);
        tomcat.start();
        System.out.println("ready " + tomcat.getConnector().getLocalPort());
        tomcat.getServer().await();
    }
}
